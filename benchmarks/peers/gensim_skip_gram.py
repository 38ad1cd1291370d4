"""Time gensim's skip-gram. Arguments: a file of tokenised sentences, a JSON object of settings, the file to write."""

import json
import os
import sys

from gensim.models import Word2Vec
from measure import report, timed


def main(text: str, settings: str, out: str) -> None:
    model = Word2Vec(sg=1, min_count=1, workers=len(os.sched_getaffinity(0)), **json.loads(settings))
    model.build_vocab(corpus_file=text)
    # From a file, its threads never wait for Python.
    _, seconds = timed(model.train, corpus_file=text, total_words=model.corpus_total_words, epochs=model.epochs)
    model.wv.save_word2vec_format(out, binary=True)
    report(seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
