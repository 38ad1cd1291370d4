"""Time OpenNRE's BERT bag model. Arguments: train file, test file, a JSON file of sizes, and the encoder's name."""

import json
import sys
from pathlib import Path

from opennre_harness import Harness

# isort: split
import numpy as np
import torch
from measure import report
from opennre.encoder import BERTEncoder
from opennre.model import BagAttention

BATCH, LENGTH = 32, 128


def main(train: str, test: str, sizes: str, name: str) -> None:
    torch.manual_seed(0)
    relations = {relation: index for index, relation in enumerate(json.loads(Path(sizes).read_bytes())["relations"])}
    encoder = BERTEncoder(LENGTH, name)
    encoder.hidden_size = encoder.bert.config.hidden_size  # it assumes 768
    # It pads every sentence to the limit, so the limit is lowered to what 99% of them need.
    rows = (json.loads(line) for path in (train, test) for line in Path(path).read_bytes().splitlines())
    encoder.max_length = int(np.quantile([int(encoder.tokenize(row)[1].sum()) for row in rows], 0.99))
    model = BagAttention(encoder, len(relations), relations)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    report(**Harness(model, optimizer, BATCH, "cpu").run(train, test, 1, [0]), length=encoder.max_length)


if __name__ == "__main__":
    main(*sys.argv[1:])
