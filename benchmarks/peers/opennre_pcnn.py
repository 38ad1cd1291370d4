"""Time OpenNRE's PCNN+ATT through its own trainer and evaluation loop."""

import argparse
import json
import re
from pathlib import Path

from opennre_harness import Harness

# isort: split
import numpy as np
import torch
from measure import median_seconds, report
from opennre.encoder import PCNNEncoder
from opennre.model import BagAttention


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("train")
    arguments.add_argument("test")
    arguments.add_argument("sizes", type=Path, help="JSON: a preset's settings, with `words` and `relations`")
    arguments.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments.add_argument("--epochs", type=int, default=1)
    arguments.add_argument("--workers", type=int, nargs="+", default=[0, 2], help="numbers of loader processes to try")
    arguments.add_argument("--vectors", help="an npy file with a row for each word, to start from")
    arguments.add_argument("--infer", type=Path, help="a JSON list of bags, to time one at a time instead")
    given = arguments.parse_args()

    torch.manual_seed(0)
    sizes = json.loads(given.sizes.read_bytes())
    words, relations = ({name: index for index, name in enumerate(sizes[key])} for key in ("words", "relations"))
    widths = (sizes[name] for name in ("max_length", "units", "word_size", "place_size"))
    encoder = PCNNEncoder(words, *widths, word2vec=np.load(given.vectors) if given.vectors else None, dropout=0.5)
    # Its own tokeniser is slower, and leaves punctuation on the words, which would then be unknown.
    encoder.tokenizer.tokenize = re.compile(r"\w+|[^\w\s]").findall
    model = BagAttention(encoder, len(relations), relations).to(given.device)
    if given.infer:
        with torch.no_grad():
            return report(seconds=median_seconds(model.infer, json.loads(given.infer.read_bytes())))
    # Adam learns far sooner than its default, SGD, and fused it costs about as little.
    optimizer = torch.optim.Adam(model.parameters(), 0.001, fused=True)
    harness = Harness(model, optimizer, sizes["batch_bags"], given.device)
    return report(**harness.run(given.train, given.test, given.epochs, given.workers))


if __name__ == "__main__":
    main()
