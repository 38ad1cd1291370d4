"""Train presets over seeds and a grid of settings, and report them side by side."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa

from tailrex import systems
from tailrex.checkpoints import fingerprint
from tailrex.data.bags import Bags
from tailrex.data.ragged import Array
from tailrex.data.splits import joins, unordered_keys
from tailrex.data.tables import PathArg, positions
from tailrex.errors import InputError
from tailrex.evaluation.slices import f1_by_count, f1_by_quantile
from tailrex.formats.labelled import read_bags
from tailrex.nn.devices import find_device
from tailrex.progress import Stopwatch, log
from tailrex.report.comparison import OUTPUTS, Trial, write_comparison
from tailrex.storage import OutputFolder, work_folder, write_json
from tailrex.systems.settings import Preset
from tailrex.training.materials import Materials
from tailrex.training.preparation import require_side_inputs
from tailrex.workflows.evaluate import protocol_options
from tailrex.workflows.materials import VALID_SHARE, SideInputs, read_materials
from tailrex.workflows.model import Model
from tailrex.workflows.train import fit_model, preset_content


def compare(
    train: Any,
    test: Any,
    out: PathArg,
    presets: str | Sequence[PathArg],
    *,
    valid: Any = None,
    seeds: Sequence[int] = (0,),
    grid: Mapping[str, Sequence[Any]] | None = None,
    settings: Mapping[str, Any] | None = None,
    encoder: str | None = None,
    epochs: int | None = None,
    protocol: str = "default",
    relation_order: PathArg | None = None,
    tail_lists: Sequence[PathArg] = (),
    keep_repeats: bool = False,
    device: str = "auto",
    valid_share: float = VALID_SHARE,
    force: bool = False,
    **side_inputs: PathArg | None,
) -> dict[str, list[Trial]]:
    """Each preset's trials, one a seed, at the point of `grid` with the best mean validation AUC.

    A finished trial is kept in `out/trials` under a key of the data's content and the settings, and is not repeated.
    """
    points = [dict(zip(grid or {}, values, strict=True)) for values in product(*(grid or {}).values())]
    plans = _plans(
        [presets] if isinstance(presets, str) else presets, [{**(settings or {}), **point} for point in points], encoder
    )
    if not (plans and points and seeds):
        raise InputError("there is nothing to compare", "Give at least one preset and one seed.")
    options, place = protocol_options(protocol, relation_order, tail_lists), find_device(device)
    folder = OutputFolder(out, OUTPUTS, (train, valid, test, *side_inputs.values()), force)
    if keep_repeats:
        log.warning("repeated rows stay in their bags, as in the papers; they can give labels away")
        train, valid, test = (
            None if data is None else read_bags(data, keep_repeats=True) for data in (train, valid, test)
        )
    bags = read_bags(test)
    materials = read_materials(train, valid, SideInputs(**side_inputs), 0, valid_share, bags)
    if len(points) > 1 and not len(materials.valid.facts):
        raise InputError("no validation pair has a fact, so the grid has nothing to choose by", "Give --valid.")
    _require_side_inputs(materials, plans)
    if shared := int(joins(bags.pairs, materials.train.pairs).sum()):
        log.warning("test pairs that training has too, which inflates every figure: %d of %d", shared, len(bags))
    data_key = fingerprint(materials.fingerprint(), bags, options, epochs)
    materials = replace(materials, cache=Path(out) / "trials" / "vectors")

    def trial(name: str, preset: Preset, seed: int, work: Path) -> Trial:
        path = Path(out) / "trials" / f"{name}-{seed}-{fingerprint(data_key, preset_content(preset), seed)}.json"
        if not path.exists():
            log.info("training %s with seed %d", name, seed)
            with work_folder(work / "trial") as kept:
                model = fit_model(materials, preset, seed, place, Stopwatch(), epochs, work=kept)
                write_json(path, _measure(model, materials, bags, options) | {"data": data_key}, indent=None)
        return json.loads(path.read_bytes())

    results = {}
    with folder.writing() as (scratch, work):
        for name, variants in plans.items():
            tried = [[trial(name, preset, seed, work) for seed in dict.fromkeys(seeds)] for preset in variants]
            best = int(np.argmax([fmean(run["valid_auc"] or 0 for run in runs) for runs in tried]))
            results[name] = [run | {"chosen": points[best], "keep_repeats": keep_repeats} for run in tried[best]]
        write_comparison(scratch, results, materials.train)
    return results


def _valid_auc(model: Model, valid: Bags) -> float | None:
    """Of the finished model, which for a committee is not that of any epoch."""
    return model.evaluate(model.sample(valid, "validation")).auc if len(valid.facts) else None


def _plans(presets: Sequence[PathArg], points: list[dict[str, Any]], encoder: str | None) -> dict[str, list[Preset]]:
    """Each preset at each point. `encoder` goes to those that have a transformer."""
    plans = {}
    for preset in presets:
        name, base = Path(preset).stem, systems.find(preset)
        if name in plans:
            raise InputError(f"two presets are named {name!r}", "Give each once.")
        plans[name] = [systems.resolve(base, point, encoder if base.takes_encoder else None) for point in points]
    return plans


def _require_side_inputs(materials: Materials, plans: dict[str, list[Preset]]) -> None:
    for name, variants in plans.items():
        try:
            for preset in variants:
                require_side_inputs(materials, preset)
        except InputError as error:
            raise InputError(f"{name}: {error.cause}", error.remedy) from None


def _measure(model: Model, materials: Materials, test: Bags, options: dict[str, Any]) -> Trial:
    scores, gold = model.scores(test), test.gold(model.relations)
    slices = {"sentences": f1_by_count(scores, *gold, test.sizes)}
    if materials.cooccurrence is not None:
        slices["cooccurrence"] = f1_by_quantile(scores, *gold, _cooccurrences(test.pairs, materials.cooccurrence))
    trial = model.evaluate_scores(scores, test, **options).to_dict()
    rng = np.random.default_rng(0)  # every system gets the same sentences
    fewer = {label: model.evaluate(test.at_most(size, rng), **options) for label, size in (("one", 1), ("two", 2))}
    vectors = model.class_vectors()
    return trial | {
        "valid_auc": _valid_auc(model, materials.valid),
        "preset": model.preset.model_dump(),
        "training": model.record,
        "precision_by_sentences": {label: result.to_dict()["precision_at"] for label, result in fewer.items()}
        | {"all": trial["precision_at"]},
        "slices": {name: [asdict(part) for part in parts] for name, parts in slices.items()},
        "tree": model.tree.paths[1:],
        "class_vectors": None if vectors is None else vectors.astype(float).round(4).tolist(),
    }


def _cooccurrences(pairs: pa.Table, counts: pa.Table) -> Array:
    wanted, keys = unordered_keys(pairs, counts)
    return np.append(counts["count"].to_numpy(), 0)[positions(pa.array(wanted), pa.array(keys))]
