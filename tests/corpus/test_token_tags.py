import re
from types import SimpleNamespace

import pytest

from tailrex.corpus.token_tags import first_labels, labelled_spans
from tailrex.formats.hub_models import load_weights, max_tokens

TEXT = "Zed Quux Yan saw Oslo ."


@pytest.mark.parametrize(
    "labels",
    ["B-PER I-PER B-PER O B-LOC O", "B-PER E-PER S-PER O S-LOC O", "B-PER L-PER U-PER O U-LOC O"],
)
def test_every_scheme_gives_the_same_spans(labels):
    starts = [word.start() for word in re.finditer(r"\S+", TEXT)]
    spans = labelled_spans(TEXT, dict(zip(starts, labels.split(), strict=True)))
    assert list(spans) == [(0, 8, "PER"), (9, 12, "PER"), (17, 21, "LOC")]


def test_a_tokenizer_that_splits_only_at_spaces_leaves_punctuation_out():
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    pieces = {"<unk>": 0, "▁": 0, "▁(": 0, "Os": 1, "lo": 0, "▁Ber": 1, "gen": 2, ")": 0, ",": 0, "▁to": 0}
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()

    def model(input_ids):
        return SimpleNamespace(logits=torch.eye(3)[list(pieces.values())][input_ids])

    model.device, model.config = "cpu", SimpleNamespace(id2label={0: "O", 1: "B-LOC", 2: "B-PER"})
    text = "to (Oslo) to Bergen, " * 3
    labels = first_labels(text, model, PreTrainedTokenizerFast(tokenizer_object=tokenizer), 8)
    assert [text[start:end] for start, end, _ in labelled_spans(text, labels)] == ["Oslo", "Bergen"] * 3


@pytest.mark.parametrize(("stated", "expected"), [(None, 256), (-1, 256), (66, 64), (8192, 256)])
def test_a_model_may_state_no_length(stated, expected):
    assert max_tokens(SimpleNamespace(max_position_embeddings=stated), 256) == expected


def test_weights_are_asked_for_by_commit_so_that_no_conversion_is_requested(monkeypatch):
    monkeypatch.setattr("transformers.utils.cached_file", lambda *_, **__: "cache/snapshots/abc123/config.json")
    asked = load_weights(SimpleNamespace(from_pretrained=lambda _, **options: options), "someone/model")
    assert (asked["revision"], asked["use_safetensors"]) == ("abc123", True)
