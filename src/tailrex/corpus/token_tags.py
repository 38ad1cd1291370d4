"""From a token classifier's labels to spans, whatever its tokenizer and its scheme of labels."""

import re
from collections.abc import Iterator
from typing import Any

from tailrex.data.scripts import UNSPACED, character_class

_UNSPACED = character_class(*UNSPACED)
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f]|(?<=\w)['’](?=[A-Z]))+|\S")
_LABEL = re.compile(r"(?:([BIOESLU])(?:[-_]|$))?(.*)")


def first_labels(text: str, model: Any, tokenizer: Any, length: int) -> dict[int, str]:
    """The label of the first token that begins at each offset, from the window that shows the most around it."""
    import torch

    windows = tokenizer(
        text,
        truncation=True,
        max_length=length,
        stride=length // 4,
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        return_special_tokens_mask=True,
    )
    best: dict[int, tuple[int, str]] = {}
    for ids, offsets, special in zip(
        windows["input_ids"], windows["offset_mapping"], windows["special_tokens_mask"], strict=True
    ):
        tokens = torch.tensor([ids], device=model.device)
        labels = model(input_ids=tokens).logits[0].argmax(-1).tolist()
        last = -1
        for at, ((start, _), is_special, label) in enumerate(zip(offsets, special, labels, strict=True)):
            start += text[start : start + 1].isspace()  # some tokenizers count the space before a word
            if not is_special and start > last:
                margin, last = min(at, len(ids) - at), start
                best[start] = max(best.get(start, (-1, "")), (margin, model.config.id2label[label]))
    return {start: label for start, (_, label) in best.items()}


def labelled_spans(text: str, labels: dict[int, str]) -> Iterator[tuple[int, int, str]]:
    """A word has the label of its first token, in any of the schemes IO, BIO, BIOES and BILOU."""
    start, end, tag, is_open = 0, 0, "", False
    for word in _WORD.finditer(text):
        if word.start() in labels:  # or else it is inside the last token
            place, own = _LABEL.fullmatch(labels[word.start()]).groups()  # type: ignore[union-attr]
            if not (is_open and (own or "MISC") == tag and place not in ("B", "S", "U", "O")):
                if tag:
                    yield start, end, tag
                start, tag = word.start(), own or ("" if place == "O" else "MISC")
            is_open = place not in ("E", "L", "S", "U", "O")
        end = word.end()
    if tag:
        yield start, end, tag
