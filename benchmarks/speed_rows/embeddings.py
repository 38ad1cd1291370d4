"""Skip-gram against gensim, and TransE against PyKEEN."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from common import run_peer
from peers.measure import timed

import tailrex
from speed_rows.bench import Bench, against, apart, corpus, cost, memory, percent, sample
from tailrex.data.ragged import Array
from tailrex.data.tables import joined, positions
from tailrex.embeddings import transe as our_transe
from tailrex.embeddings import words as our_words
from tailrex.embeddings.vocabulary import RESERVED, Tokens, Vocabulary
from tailrex.formats.graph import read_graph
from tailrex.kernels.negative_sampling import NEGATIVES
from tailrex.systems.settings import Preset

PRESET = Preset()
PASSES = 3
SEEDS = 12
PEER_EPOCHS = 50


def skip_gram(bench: Bench) -> str:
    """One training of `pcnn-att` varies by more than the two sides differ, so both get the same several seeds."""
    names, ids, starts = _corpus_words(bench)
    text, their_path = bench.folder / "words.txt", bench.folder / "gensim.bin"
    text.write_text("".join(" ".join(line) + "\n" for line in np.split(names[ids], starts[1:-1])), encoding="utf-8")
    settings = {
        "vector_size": PRESET.word_size,
        "window": our_words.WINDOW,
        "negative": NEGATIVES,
        "sample": our_words.SUBSAMPLING,
        "alpha": our_words.RATE,
        "epochs": PASSES,
    }
    theirs = run_peer("gensim_skip_gram.py", text, json.dumps(settings), their_path)
    train, valid = sample(bench, "train", bench.size(30_000, 300)), sample(bench, "valid", bench.size(None, 100))

    def downstream(vectors: Path) -> Array:
        given = {
            "valid": valid,
            "preset": "pcnn-att",
            "settings": {"batch_bags": 160},
            "epochs": 3,
            "word_vectors": vectors,
        }
        models = (tailrex.train(train, seed=seed, **given) for seed in range(bench.size(SEEDS, 2)))
        return np.array([max(epoch["valid_auc"] for epoch in model.record["epochs"]) for model in models])

    ours = our_vectors(bench)
    our_aucs, their_aucs = downstream(ours["path"]), downstream(their_path)
    accuracy = f"Validation AUC of `pcnn-att` from those, mean of {len(our_aucs)} seeds ± standard error"
    return against(
        "gensim",
        cost(f"{PASSES} passes, seconds", ours["seconds"], theirs["seconds"]),
        [accuracy, _with_error(our_aucs), _with_error(their_aucs), ""],
        ["Its difference, seed by seed", _with_error(our_aucs - their_aucs, "+"), "", ""],
        memory(ours, theirs),
    )


def _with_error(values: Array, sign: str = "") -> str:
    return f"{100 * values.mean():{sign}.1f} ± {100 * values.std(ddof=1) / len(values) ** 0.5:.1f}"


@cache
def our_vectors(bench: Bench) -> dict[str, Any]:
    """The figures of skip-gram on wikifb's corpus, with the `path` of its vectors."""
    (names, ids, starts), path = _corpus_words(bench), bench.folder / "vectors.txt"
    ours = apart(_skip_gram, ids, starts, len(names))
    rows = zip(names, ours["vectors"].astype(float).round(5).tolist(), strict=True)
    path.write_text("".join(f"{name} {' '.join(map(str, row))}\n" for name, row in rows), encoding="utf-8")
    return ours | {"path": path}


@cache
def _corpus_words(bench: Bench) -> tuple[Array, Array, Array]:
    """Each id's word, the ids of the corpus, and where its paragraphs start."""
    texts = (json.loads(line)["text"] for line in corpus(bench).read_bytes().splitlines())
    tokens = Tokens.of(pa.array([paragraph for text in texts for paragraph in text.splitlines() if paragraph]))
    vocabulary = Vocabulary.of(tokens, PRESET.min_count, PRESET.max_words)
    names = np.array([*(f"<{index}>" for index in range(RESERVED)), *vocabulary.words], object)
    return names, vocabulary.ids(tokens), tokens.starts


def _skip_gram(ids: Array, starts: Array, words: int) -> dict[str, Any]:
    our_words.skip_gram(ids[: starts[20]], starts[:21], words, PRESET.word_size, 1, 0)  # loads the kernels
    vectors, seconds = timed(our_words.skip_gram, ids, starts, words, PRESET.word_size, PASSES * len(ids), 0)
    return {"vectors": vectors, "seconds": seconds}


def transe(bench: Bench) -> str:
    """PyKEEN trains for a fixed time, and tailrex for as many epochs as reach its MRR."""
    graph, _ = read_graph(bench.wikifb / "kg.tsv.xz", None)
    entities, relations = joined(graph["head"], graph["tail"]).unique(), graph["relation"].unique()
    columns = zip(graph.columns, (entities, relations, entities), strict=True)
    facts = np.random.default_rng(0).permutation(np.stack([positions(*column) for column in columns], axis=1))
    facts, sizes = facts[: bench.size(None, 5000)].astype(np.int32), (len(entities), len(relations))
    test, train = np.split(facts, [bench.size(2000, 100)])
    path, their_path = bench.folder / "transe.npz", bench.folder / "pykeen.npy"
    np.savez(
        path, train=train, entities=sizes[0], relations=sizes[1], size=PRESET.transe_size, margin=our_transe.MARGIN
    )
    theirs = run_peer("pykeen_transe.py", path, PEER_EPOCHS, their_path)
    their_mrr = filtered_mrr(np.load(their_path), sizes[0], test, facts)
    for epochs in bench.size((50, 100, 200), (50,)):
        ours = apart(_transe, train, sizes, epochs)
        if (mrr := filtered_mrr(ours["vectors"], sizes[0], test, facts)) >= their_mrr:
            break
    line = cost(f"{epochs} epochs against {PEER_EPOCHS}, seconds", ours["seconds"], theirs["seconds"])
    line[-1] = line[-1] if mrr >= their_mrr else "not reached"
    return against("PyKEEN", line, percent("Filtered MRR", mrr, their_mrr), memory(ours, theirs))


def _transe(train: Array, sizes: tuple[int, int], epochs: int) -> dict[str, Any]:
    our_transe.transe(train[:10], *sizes, PRESET.transe_size, 1, 0)  # loads the kernel
    vectors, seconds = timed(our_transe.transe, train, *sizes, PRESET.transe_size, epochs, 0)
    return {"vectors": vectors, "seconds": seconds}


def filtered_mrr(vectors: Array, entities: int, test: Array, facts: Array) -> float:
    """Over heads and tails, with other true answers left out, and with ties against the model."""
    table, ranks = torch.from_numpy(vectors).float(), []
    for given, sought, sign in ((0, 2, 1), (2, 0, -1)):
        answers = defaultdict(list)
        for fact in facts.tolist():
            answers[fact[given], fact[1]].append(fact[sought])
        queries = table[test[:, given]] + sign * table[entities + test[:, 1]]
        for fact, distances in zip(test.tolist(), torch.cdist(queries, table[:entities], p=1).numpy(), strict=True):
            rivals = np.delete(distances, answers[fact[given], fact[1]])
            ranks.append(1 + np.count_nonzero(rivals <= distances[fact[sought]]))
    return float(np.mean(1 / np.array(ranks)))
