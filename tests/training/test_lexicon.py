import numpy as np
import pyarrow as pa
import pytest

from tailrex.data.tables import bytes_of
from tailrex.embeddings.vocabulary import Tokens, Vocabulary
from tailrex.kernels.tokens import cover
from tailrex.training import lexicon
from tailrex.training.wording import role_words

TEXTS = ["unused", "Ada was born in Oslo, In 1815.", "", "ada, not Bo and 北京", "oslo Zed zed 7", "And", " "]


@pytest.mark.parametrize("part", [1, 16, 1000])
def test_one_look_up_in_any_parts_equals_two_in_the_whole(part, monkeypatch):
    monkeypatch.setattr(lexicon, "_BYTES_AT_ONCE", part)
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)
    texts, vocabulary = pa.array(TEXTS, pa.large_string())[1:], Vocabulary(["ada", "in", "oslo", "1815", ","])
    sentence, spans = np.array([3, 0, 2, 0]), np.int32([[0, 4, 5, 8], [0, 3, 16, 20], [9, 11, 0, 3], [4, 12, 0, 1]])
    tokens, (listed, letters) = Tokens.of(texts), role_words()
    marks = cover(tokens.spans, tokens.starts, sentence, spans)
    expected = vocabulary.ids(tokens), letters[listed.ids(tokens)], tokens.starts, marks
    for found, wanted in zip(lexicon.tokenised(vocabulary, *bytes_of(texts), sentence, spans), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)
