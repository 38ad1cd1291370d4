import pytest

from tailrex.text.language import is_english

ENGLISH = "The ferry left the harbour late, because a storm had torn two of its ropes during the night. "
FOREIGN = [
    "Die Fähre verließ den Hafen erst spät, weil ein Sturm in der Nacht zwei ihrer Taue zerrissen hatte. "
    "Am Morgen warteten die Reisenden noch immer auf dem Kai.",
    "Le bac a quitté le port en retard, car une tempête avait rompu deux de ses amarres pendant la nuit.",
    "渡轮很晚才离开港口，因为夜里的一场暴风雨扯断了它的两根缆绳。早上旅客们还在码头上等待。",
    "Паром вышел из гавани поздно, потому что ночью шторм порвал два его каната.",
]


@pytest.mark.parametrize(
    "texts",
    [
        [],
        [""],
        ["Ça va."],
        ["Jean-Luc de la Fontaine wed María del Carmen von der Leyen in São João da Boa Vista."] * 50,
        ["Mao Zedong (毛泽东) visited Changsha (长沙) in 1925."] * 9,
        ["Amiodarone-induced torsade de pointes: hypokalaemia, bradycardia, status epilepticus, myasthenia gravis."],
        ["ANNA BERG WAS BORN IN OSLO. 12 34 56"],
        [ENGLISH * 3, FOREIGN[0]],
        [FOREIGN[1] + ENGLISH * 1000],
    ],
)
def test_short_mixed_or_name_heavy_text_is_english(texts):
    assert is_english(texts)


@pytest.mark.parametrize("text", FOREIGN)
def test_a_foreign_paragraph_is_not(text):
    assert not is_english([text])
    assert not is_english([ENGLISH, *[text] * 500])
