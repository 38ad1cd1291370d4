"""The tagger that `--ner` names."""

import torch

from tailrex.corpus.ner import Tagger, load_tagger
from tailrex.errors import InputError
from tailrex.readers.document.general import load_general
from tailrex.text.language import is_english
from tailrex.workflows.hub import is_general


def named_tagger(name: str, device: str) -> Tagger:
    if not is_general(name):
        return load_tagger(str(name), device)
    reader = load_general(torch.device(device))

    def tag(texts: list[str]) -> list[list[tuple[int, int, str]]]:
        if not is_english(texts):
            raise InputError("the text is not in English, which is all that general tags", "Give --ner another tagger.")
        return reader.tag(texts)

    return tag
