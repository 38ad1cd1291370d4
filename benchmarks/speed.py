"""tailrex against its peers, in one run on the same inputs. Prints Markdown tables, and keeps them in --out/speed."""

import sys
import time

from common import parser
from speed_rows import alignment, embeddings, floors, metrics, pcnn, presets, shapes, threads, transformer
from speed_rows.bench import Bench

ROWS = {
    "infer": pcnn.infer,
    "metrics": metrics.metrics,
    "skip-gram": embeddings.skip_gram,
    "transe": embeddings.transe,
    "alignment": alignment.alignment,
    "transformer": transformer.transformer,
    "presets": presets.presets,
    "shapes": shapes.shapes,
    "floors": floors.floors,
    "threads": threads.threads,
    "pcnn": pcnn.pcnn,
    "fast": pcnn.fast,
    "run": pcnn.run,
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default all")
    arguments.add_argument("--peer-epochs", type=int, default=2, help="on the whole of wikifb, for pcnn, fast and run")
    arguments.add_argument("--quick", action="store_true", help="tiny samples, which show only that the rows work")
    given = arguments.parse_args()
    if unknown := [name for name in given.rows if name not in ROWS]:
        arguments.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    if given.peer_epochs < 1:
        arguments.error("--peer-epochs must be at least 1")
    bench = Bench(given.data, given.out / ("speed-quick" if given.quick else "speed"), given.quick, given.peer_epochs)
    bench.folder.mkdir(parents=True, exist_ok=True)
    failed = []
    for name in given.rows or ROWS:
        start, saved = time.perf_counter(), bench.folder / f"{name}.md"
        saved.unlink(missing_ok=True)
        try:
            saved.write_text(ROWS[name](bench) + "\n", encoding="utf-8")
        except Exception:  # the other rows take minutes, and are still worth having
            sys.excepthook(*sys.exc_info())
            failed.append(name)
        else:
            print(f"## {name} ({time.perf_counter() - start:.0f} s)\n\n{saved.read_text(encoding='utf-8')}", flush=True)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
