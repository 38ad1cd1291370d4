import pytest

from tailrex.data.tables import bytes_of
from tailrex.embeddings.vocabulary import Vocabulary
from tailrex.training.lexicon import tokenised
from tailrex.training.wording import states_nothing
from tests.marked import bags_of


def ruled_out(marked):
    bags = bags_of([marked])
    read = tokenised(Vocabulary(["in", "born"]), *bytes_of(bags.texts), bags.sentence, bags.spans)
    return states_nothing(read.roles, read.starts, bags.sentence, read.marks)[0]


@pytest.mark.parametrize(
    "sentence",
    [
        "It has ports in [Peru], {Chile} and Japan.",
        "It has ports in [Peru], Chile and {Japan}.",
        "It has ports in Peru, {Chile}, and [Japan].",
        "It has ports in [Peru] and {Chile}.",
        "It is spoken in northern [Nigeria], southern Niger, southern {Chad} and northern Cameroon.",
        "She taught [economics], {sociology}, anthropology, social theory, art history, and more.",
        "He plays [jazz], {blues} and rock.",
        "Borders: Chad 1,116 km, [Congo] 494 km, {Gabon} 349 km, Niger 12 km, Mali 4 km, Togo 5 km.",
        "The band was [Ana Ro] (drums), Bo Li (bass) and {Cy Vo} (voice).",
        "Then [linebacker] Ana Ro stopped {tight end} Bo Li.",
        "It borders [Malawi] to the east, Chad to the south, and {Angola} to the west.",
        "[Kari] was not born in {Oslo}.",
        "It is false that [Kari] was born in {Oslo}.",
        "Was [Kari] born in {Oslo}?",
        "[Kari] wasn't born in Oslo, {Norway}.",
        "[Kari] has never worked for {Acme}.",
        "It is not true that [Kari] was born in {Oslo}.",
        "港口位于[秘鲁]、{智利}和日本。",
        "[卡里]不是在{奥斯陆}出生的。",
    ],
)
def test_lists_and_denials_state_nothing(sentence):
    assert ruled_out(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "[Kari] was born in {Oslo}.",
        "She was born in {Honolulu}, [Hawaii], and raised in Ohio.",
        "She was born in {Hodgenville}, Hardin County, [Kentucky].",
        "[Kari] lived in Bergen, Lima and {Oslo}.",
        "[Kari], who never married, was born in {Oslo}.",
        "[Kari] was not born in Bergen, but in {Oslo}.",
        "[Kari] was not only a painter in {Oslo}.",
        "[Kari] and {Ola} married in 1990.",
        "The river is the border between [Ontario] and {Quebec}.",
        "[Kari], the {composer}, died young.",
        "[北京大学]位于{北京}。",
    ],
)
def test_plain_statements_pass(sentence):
    assert not ruled_out(sentence)
