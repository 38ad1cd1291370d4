"""The tagger that `--ner` names."""

import torch

from tailrex.corpus.ner import Tagger, load_tagger
from tailrex.readers.document.general import load_general
from tailrex.workflows.hub import is_general


def named_tagger(name: str, device: str) -> Tagger:
    return load_general(torch.device(device)).tag if is_general(name) else load_tagger(str(name), device)
