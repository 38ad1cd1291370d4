"""Tag documents with a spaCy pipeline or a Hugging Face token classifier."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from tailrex.corpus.token_tags import first_labels, labelled_spans
from tailrex.errors import InputError
from tailrex.extras import library
from tailrex.formats.hub_models import load_weights, max_tokens
from tailrex.formats.mentions import TAGGED_DOCUMENTS, Mention
from tailrex.progress import track

Tagger = Callable[[list[str]], Iterable[list[tuple[int, int, str]]]]
"""For each text, the start, end and tag of its names."""

_PASSAGE = re.compile(r"\S(?:.{0,2000}(?:\Z|\n)|.{1,2000}(?:\w\w[.!?]\s|。)|.{1,2000}\s|.{2000})", re.DOTALL)
"""Taggers refuse long texts. A passage ends with a line if it can, else with a sentence, else with a word."""
_WINDOW = 512
_REMEDY = "Give --ner spacy:NAME for an installed spaCy pipeline, or a Hugging Face token classifier with safetensors."


def load_tagger(name: str, device: str = "cpu") -> Tagger:
    """`spacy:NAME`, a Hugging Face name, or a folder of either kind."""
    if name.startswith("spacy:") or (Path(name) / "config.cfg").is_file():
        return _spacy(name.removeprefix("spacy:"))
    return _hugging_face(name, device)


def tag_documents(documents: Iterable[pa.Table], tagger: Tagger) -> Iterator[pa.Table]:
    """`TAGGED_DOCUMENTS`. A document that brings its own mentions keeps those alone."""
    for table in documents:
        texts = table["text"].to_pylist()
        mentions = table["mentions"].to_pylist() if "mentions" in table.column_names else [[] for _ in texts]
        passages = [(row, at) for row, text in enumerate(texts) if not mentions[row] for at in _PASSAGE.finditer(text)]
        found = track(tagger([at.group() for _, at in passages]), "tagging", len(passages))
        for (row, at), spans in zip(passages, found, strict=True):
            mentions[row] += [Mention(at.start() + start, at.start() + end, tag)._asdict() for start, end, tag in spans]
        yield pa.table([table["id"], table["text"], mentions], schema=TAGGED_DOCUMENTS)


def _spacy(name: str) -> Tagger:
    spacy = library("spacy", "spacy", "this tagger")
    try:
        pipeline = spacy.load(name)
    except (OSError, ValueError, AttributeError, ImportError) as error:
        remedy = f"Install it (python -m spacy download {name}), or give its folder."
        raise _unusable(name, error, remedy) from None
    return lambda texts: (
        [(span.start_char, span.end_char, span.label_) for span in document.ents]
        for document in pipeline.pipe(texts, batch_size=32)
    )


def _hugging_face(name: str, device: str) -> Tagger:
    import transformers

    try:
        model, loading = load_weights(transformers.AutoModelForTokenClassification, name, output_loading_info=True)
        if loading["missing_keys"]:  # they would be drawn at random, and so would the tags
            raise ValueError("it was not trained to tag tokens")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if not tokenizer.is_fast:
            raise ValueError("its tokenizer gives no offsets")
    except (OSError, ValueError) as error:
        raise _unusable(name, error, _REMEDY) from None
    model = model.to(device).requires_grad_(False)
    length = max_tokens(model.config, min(tokenizer.model_max_length, _WINDOW))
    return lambda texts: (list(labelled_spans(text, first_labels(text, model, tokenizer, length))) for text in texts)


def _unusable(name: str, error: Exception, remedy: str) -> InputError:
    reason = str(error).strip().partition("\n")[0]
    return InputError(f"the tagger {name!r} cannot be loaded ({reason})", remedy)
