"""The compiled loops over text, each against plain Python."""

import random
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from tailrex.corpus import characters
from tailrex.corpus.matcher import Matcher
from tailrex.corpus.text import Text
from tailrex.corpus.usage import count_inner_words
from tailrex.corpus.words import hash_words

PIECES = ["a", "b", "The", "ab" * 4, "c" * 70, "7", "é", "ж", "م", "北", "京", "𠮷", "-", "+", "\0", *" " * 8, "\u00a0"]


def strings(rng, count, most):
    return ["".join(rng.choices(PIECES, k=rng.randrange(most))) for _ in range(count)]


def kind(character):
    return characters._kinds()[ord(character)] if ord(character) < 0x10000 else characters.UNSPACED


def test_each_byte_has_the_kind_of_its_character():
    string = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x10100)]))
    text = Text.of(pa.array([string]))
    kinds = np.repeat(list(map(kind, string)), [len(character.encode()) for character in string])
    assert np.array_equal(text.kind[text.offsets[0] : text.offsets[1] - 1], kinds)


@pytest.mark.parametrize("seed", range(4))
def test_the_matcher_finds_every_occurrence_that_breaks_no_word(seed):
    rng = random.Random(seed)
    names = sorted({name.strip() for name in strings(rng, 10 * 4**seed, 6)} - {""})
    text = Text.of(pa.array(strings(rng, 20, 200)))
    data, in_word = text.data.tobytes(), text.kind >= characters.LOWER
    expected = [
        (row, start, end)
        for row, name in enumerate(names)
        for start, end in (match.span(1) for match in re.finditer(b"(?=(%s))" % re.escape(name.encode()), data))
        if not in_word[start - 1 : start + 1].all() and not in_word[end - 1 : end + 1].all()
    ]
    found = Matcher(pa.array(names)).find(text)
    assert expected
    assert list(map(tuple, found.T.tolist())) == sorted(expected, key=lambda row: row[1:])


def test_a_hash_depends_on_all_of_a_string_and_on_nothing_else():
    words = sorted(set(strings(random.Random(0), 3000, 9)))
    hashes = hash_words(pa.array(words))
    assert len(set(hashes)) == len(words)
    assert [hash_words(pa.array([word]))[0] for word in words] == hashes.tolist()


def test_words_are_counted_away_from_the_start_of_a_sentence():
    rng = random.Random(0)
    lines = [" " + line.replace("+", ",;").replace("-", "\t") for line in strings(rng, 1000, 40)]
    words, uses = count_inner_words(Text.of(pa.array(lines)))
    expected = Counter(word.decode().rstrip(",;") for line in lines for word in line.strip().encode().split()[1:])
    assert dict(zip(words.to_pylist(), uses.tolist(), strict=True)) == expected
