"""A made-up graph and corpus of any size, for timing only. No sentence repeats, and new pairs come to the end."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

RELATIONS, WORDS, SENTENCE, DOCUMENT = 50, 30_000, 18, 40
"""The last two: words in a sentence, and sentences in a document."""
_SYLLABLES = pa.array([consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"])


def _words(numbers: np.ndarray, syllables: int) -> pa.Array:
    """A distinct word for each number."""
    digits = np.unravel_index(numbers * 7919 % len(_SYLLABLES) ** syllables, [len(_SYLLABLES)] * syllables)
    return pc.binary_join_element_wise(*map(_SYLLABLES.take, digits), "")


def _skewed(rng: np.random.Generator, count: int, size: int | tuple[int, int]) -> np.ndarray:
    """Numbers under `count` by Zipf's law."""
    return np.minimum((count + 1) ** rng.random(size, np.float32), count).astype(np.int32) - 1


def _join(parts: pa.Array, size: int, separator: str) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays(np.arange(0, len(parts) + 1, size), parts), separator)


def _write_table(path: Path, columns: dict[str, pa.Array]) -> None:
    with path.open("wb") as file:
        file.write(("\t".join(columns) + "\n").encode())
        csv.write_csv(
            pa.table(columns), file, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        )


class World:
    def __init__(self, entities: int, facts: int) -> None:
        self.rng = rng = np.random.default_rng(0)
        parts = _words(_skewed(rng, 5000, entities), 3), _words(np.arange(entities), 4)
        self.names = pc.binary_join_element_wise(*map(pc.utf8_capitalize, parts), " ")
        head, tail = rng.integers(entities, size=facts), _skewed(rng, entities, facts)
        self.facts = np.stack([head, _skewed(rng, RELATIONS, facts), tail], axis=1, dtype=np.int32)

    def write_graph(self, folder: Path) -> None:
        numbers = np.arange(len(self.names))
        ids = pc.binary_join_element_wise("Q", pa.array(numbers).cast(pa.string()), "")
        types = pa.array(["person", "location", "organization"]).take(numbers % 3)
        _write_table(folder / "entities.tsv", {"id": ids, "name": self.names, "types": types})
        head, relation, tail = self.facts.T
        relations = pa.array([f"P{number}" for number in range(RELATIONS)]).take(relation)
        _write_table(folder / "kg.tsv", {"head": ids.take(head), "relation": relations, "tail": ids.take(tail)})

    def write_corpus(self, path: Path, megabytes: float, paired: float) -> None:
        """A share `paired` of the sentences names two entities, and another tenth names one.

        Of the former, a fifth states a known fact, a fifth a new one, and one in 25 names the same two entities.
        """
        rng, entities = self.rng, len(self.names)
        tokens = pa.concat_arrays([_words(np.arange(WORDS), 3), self.names])
        with path.open("wb") as file:
            while (left := megabytes * 1e6 - file.tell()) > 0:
                count = DOCUMENT * int(min(2000, left // (DOCUMENT * SENTENCE * 7.5) + 1))
                words = _skewed(rng, WORDS - RELATIONS, (count, SENTENCE))
                draw = rng.random(count) / paired
                head, relation, tail = self.facts[rng.integers(len(self.facts), size=count)].T
                head = np.where(draw < 0.2, head, rng.integers(entities, size=count))
                head[(draw > 0.96) & (draw < 1)], tail[(draw > 0.96) & (draw < 1)] = 0, 1
                for column, share, values in (
                    (2, 1 + 0.1 / paired, WORDS + head),
                    (4, 0.4, WORDS - 1 - relation),
                    (6, 1, WORDS + tail),
                ):
                    words[:, column] = np.where(draw < share, values, words[:, column])
                sentences = pc.binary_join_element_wise(
                    "The ", _join(tokens.take(words.ravel()), SENTENCE, " "), ".", ""
                )
                documents = _join(_join(sentences, 4, " "), DOCUMENT // 4, "\\n")
                lines = pc.binary_join_element_wise('{"text": "', documents, '"}\n', "")
                file.write(_join(lines, len(lines), "")[0].as_buffer())
