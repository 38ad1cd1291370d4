from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailrex.readers.document.augmentation import NameSwapper, edited
from tailrex.readers.document.passages import MOST_ENTITIES, split_passages
from tests.readers.texts import document


def split(general, text, **options):
    return split_passages(general.encoder, [text], **options)[0]


def test_a_mention_covers_its_own_tokens_whatever_their_spelling(general):
    text = document("The ﬁrm [Zoë-Œuvre] hired [McDONALD].\n[Zoë-Œuvre] grew.")
    (passage,) = split(general, text)
    spans = [(passage.offsets[first, 0], passage.offsets[end - 1, 1]) for _, first, end, _ in passage.mentions]
    assert [text.text[start:end] for start, end in spans] == ["Zoë-Œuvre", "McDONALD", "Zoë-Œuvre"]
    assert passage.mentions[:, 0].tolist() == [0, 1, 0]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.sampled_from([1, 5, 40, 150, 400, 900]), min_size=2, max_size=12))
def test_windows_are_bounded_and_join_neighbouring_sentences(general, lengths):
    text = document("\n".join(f"[n{row}] {'word ' * length}[m{row}]" for row, length in enumerate(lengths)))
    passages = split(general, text)
    assert max(len(each.ids) for each in passages) <= 510
    for row, (one, two) in enumerate(pairwise(lengths)):
        if max(one, two) <= 150:
            assert any({2 * row, 2 * row + 3} <= set(each.entities.tolist()) for each in passages)
    tagged = split(general, text, for_pairs=False)
    whole = general.encoder.tokenizer.encode(text.text, add_special_tokens=False).ids
    assert np.concatenate([each.ids for each in tagged]).tolist() == whole


def test_a_window_ends_early_where_entities_crowd(general):
    text = document("\n".join(f"[a{row}] [b{row}]" for row in range(100)))
    passages = split(general, text)
    assert max(len(each.entities) for each in passages) == MOST_ENTITIES
    assert {entity for each in passages for entity in each.entities.tolist()} == set(range(200))


@pytest.mark.parametrize("marked", ["", "[Oslo] is cold.\n[Oslo] is dark.", "word " * 1000])
def test_text_without_a_pair_is_not_read(general, marked):
    assert split(general, document(marked)) == []


def test_an_edit_moves_the_mentions_and_sentences_after_it():
    text = edited(document("[Ann Lee] left.\nShe met [Bo]."), [(0, 3, "Margaret"), (22, 24, "Xu Li")])
    assert text.text == "Margaret Lee left. She met Xu Li. "
    assert [text.text[start:end] for _, start, end in text.mentions] == ["Margaret Lee", "Xu Li"]
    assert [text.text[start:end] for start, end in text.sentences] == ["Margaret Lee left.", "She met Xu Li."]


def test_only_rare_words_of_names_are_swapped_and_alike_throughout():
    names = ["Abara", "Brandt", "Castel", "Dunmore", "Eklund"]
    texts = [document(f"[Mary {name}] wrote.\nThen [{name}] slept.") for name in names]
    swapped = {NameSwapper(texts)(texts[0], np.random.default_rng(seed)).text for seed in range(30)}
    assert swapped == {text.text for text in texts}
