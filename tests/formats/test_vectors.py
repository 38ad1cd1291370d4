import numpy as np
import pytest

from tailrex.errors import InputError
from tailrex.formats.vectors import read_vectors

WORDS = ["1984", "Åse", "of"]
VECTORS = np.array([[0.5, -1], [2, 1e-3], [0, 3]], np.float32)
GLOVE = "1984 0.5 -1\nÅse 2 1e-3 \nof 0 3\n"


def binary(ending):
    return b"3 2\n" + b"".join(f"{w} ".encode() + v.tobytes() + ending for w, v in zip(WORDS, VECTORS, strict=True))


@pytest.mark.parametrize("content", [GLOVE, "3 2\n" + GLOVE, GLOVE.replace(" ", "\t"), binary(b"\n"), binary(b"")])
def test_formats(write, content):
    words, vectors = read_vectors(write(content))
    assert (words, vectors.dtype) == (WORDS, np.float32)
    np.testing.assert_array_equal(vectors, VECTORS)
    assert read_vectors(write(content), {"åse"})[0] == ["Åse"]
    assert read_vectors(write(content), set())[1].shape == (0, 2)


def test_a_word_may_hold_spaces(write):
    assert read_vectors(write(GLOVE + ". . . 1 2\n"))[0][-1] == ". . ."


@pytest.mark.parametrize(
    ("content", "message"),
    [(GLOVE + "a 1\n", "line 4"), (GLOVE + "a nan 1\n", "finite"), (binary(b"")[:-3], "holds 2"), ("", "no word")],
)
def test_faults(write, content, message):
    with pytest.raises(InputError, match=message):
        read_vectors(write(content))


def test_words_that_are_not_utf8_are_counted(write, caplog):
    words, vectors = read_vectors(write(b"5 2\ncaf\xe9 1 1\n\xd0 2 2\n" + GLOVE.encode()))
    assert words == WORDS
    np.testing.assert_array_equal(vectors, VECTORS)
    assert "skipped words that are not UTF-8: 2 (first at line 2)" in caplog.text


def test_a_fasttext_model_is_named(write):
    with pytest.raises(InputError, match=r"fastText model.*\.vec"):
        read_vectors(write(b"\xba\x16\x4f\x2f\x0c\0\0\0"))
