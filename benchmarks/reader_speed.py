"""`general` from raw text to facts, against the bare forward pass of BERT-base, a document at a time."""

import json
import lzma
import time
from collections.abc import Callable

import torch
import transformers
from common import parser

import tailrex

BASELINE = "google-bert/bert-base-cased"


def rate(read: Callable[[list[str]], object], texts: list[str]) -> float:
    """In kB a second, after two documents to warm up on."""
    read(texts[:2])
    start = time.perf_counter()
    read(texts[2:])
    return sum(len(text.encode()) for text in texts[2:]) / 1000 / (time.perf_counter() - start)


def main() -> None:
    with lzma.open(parser(__doc__).parse_args().data / "docred" / "valid.corpus.jsonl.xz", "rt") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASELINE)
    bert = transformers.AutoModel.from_pretrained(BASELINE).eval()

    @torch.inference_mode()
    def encode(some: list[str]) -> None:
        for text in some:
            bert(**tokenizer(text, truncation=True, return_tensors="pt"))

    theirs, ours = rate(encode, texts[:32]), rate(tailrex.load("general", "cpu").extract, texts)
    print(f"BERT-base {theirs:.1f} kB/s, general {ours:.1f} kB/s: {ours / theirs:.1f} times")


if __name__ == "__main__":
    main()
