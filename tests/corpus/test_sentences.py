"""The cuts are those that sentencex makes in each whole line."""

import random

import numpy as np
import pyarrow as pa
import pytest
import sentencex

from tailrex.corpus import sentences
from tailrex.corpus.sentences import Sentences
from tailrex.corpus.text import Text

WORDS = """
    the cat sat Kari Oslo The He However Dr Mr etc Inc St Messrs Yahoo No no J K I a x ii 1 1999 3.14 U.S e.g
    example.org it's dogs' 5% Éire élan Москва он 北京 大学 です 서울 राम मोहन مصر بلد ไทย Nº
""".split()  # noqa: SIM905
STOPS = [*[". "] * 12, *".!?。！？।؟۔", "! ", "? ", "। ", "؟ ", "... ", " . ", ".  ", ".\t", ", ", "，", "; "]
AROUND = [*['""', "()"] * 3, "''", "“”", "‘’", "«»", "„“", "「」", "《》", "[]", "（）", "<>"]
STRAY = [*"\"'`()[]“”’»…•■@\\/-*։።🙂\r\u00a0\u2003\x1f", " [1] ", " (a) ", " 1) ", " ii) ", "''", "\n"]


def split(lines):
    text = Text.of(pa.array(lines, pa.large_string()))
    cuts = Sentences.of(text).cuts
    return [each.removesuffix("\n") for each in text.strings(cuts[:-1], cuts[1:]).to_pylist() if each != "\n"]


def expected(lines):
    return [sentence for each in lines for line in each.split("\n") for sentence in sentencex.segment("en", line)]


def prose(rng, parts, depth=0):
    text = ""
    for _ in range(parts):
        if depth < 2 and rng.random() < 0.12:
            opener, closer = rng.choice(AROUND)
            text += opener + prose(rng, rng.randrange(1, 5), depth + 1).rstrip() + closer
        else:
            text += rng.choice(WORDS)
        text += rng.choices([" ", rng.choice(STOPS), rng.choice(STRAY)], [12, 6, 0.4])[0]
    return text


@pytest.mark.parametrize("seed", range(3))
def test_tangled_text_is_cut_as_sentencex_cuts_it(seed):
    rng = random.Random(seed)
    lines = [prose(rng, rng.randrange(14)) for _ in range(5000)]
    assert split(lines) == expected(lines)


@pytest.mark.parametrize(
    "sentence", ["It is 5 ft. long.", "It is 6in. wide.", "At 5 p.m. Kari left.", "See Messrs. Oslo."]
)
def test_a_sentence_with_an_abbreviation_is_judged_by_itself(sentence):
    assert split([f"The cat sat. {sentence} The cat slept."]) == ["The cat sat. ", f"{sentence} ", "The cat slept."]


def test_every_character_has_the_part_that_sentencex_gives_it():
    characters = [chr(point) for point in [*range(0xD800), *range(0xE000, 0x12000)] if not chr(point).isalnum()]
    for pattern in ("Kari sat{0} Oslo slept", "Kari {0}sat. Oslo{0} slept. Then {0} Cy sang {0} Di too"):
        lines = [pattern.format(character) for character in characters]
        assert split(lines) == expected(lines)


def test_plain_prose_does_not_wait_for_sentencex(monkeypatch):
    asked = []
    monkeypatch.setattr(sentences, "_segment", lambda text: asked.append(text) or sentencex.segment("en", text))
    lines = [
        'Kari (b. 1990) left. "Oslo is far," she said. It\'s 3.5 km! He wrote "Go." Then he went.',
        "北京很大。上海也大。",
    ]
    assert len(split(lines)) == 7
    assert len(asked) == 1  # the trial of the words that end sentences


def test_lines_begin_after_line_breaks_and_in_each_document():
    text = Text.of(pa.chunked_array([["One. Two\n\nThree"], [], ["", "Four"]], pa.string()))
    assert np.array_equal(Sentences.of(text).line_starts - text.offsets[0], [0, 9, 10, 16, 17, 22])
