import pytest

from tailrex.formats.documents import read_documents
from tailrex.workflows.apart import apart


def values(rows):
    return [[row[field] for field in ("head", "relation", "tail", "score", "text_score")] for row in rows]


def rounded(rows):
    return [pytest.approx(row, abs=1e-5) for row in values(rows)]


@pytest.mark.parametrize("preset", ["fast", "pa-trp", "mintz"])
def test_predictions_are_those_of_each_input_alone(preset, trained, world):
    model, texts = trained(preset), next(read_documents(world.corpus))["text"].to_pylist()
    scorer = apart(model)
    # They share pairs, whose bags would grow if they were merged.
    inputs = [scorer.candidates(part) for part in (texts[:3], [], texts[1:9], texts[:1])]
    assert [len(bags) > 0 for bags in inputs] == [True, False, True, True]
    for bags, rows in zip(inputs, scorer.predictions(inputs, 2), strict=True):
        assert values(rows) == rounded(model.predict(bags, 2).to_pylist())


def test_facts_keep_their_own_evidence_and_say_whether_they_are_known(births):
    scorer = apart(births)
    new, known = "Kari Ason was born in Townb.", "Kari Ason was born in Towna."
    given = [["Nothing.", new], [], [known, "In 1950 Kari Ason was born in Townb."], [new]]
    found = scorer.facts([scorer.candidates(texts) for texts in given], 0.1)
    seen = [
        sorted((fact["tail"], fact["known"], s["document"], s["text"]) for fact in facts for s in fact["evidence"])
        for facts in found
    ]
    assert seen == [
        [("Townb", False, "1", new)],
        [],
        [("Towna", True, "0", known), ("Townb", False, "1", given[2][1])],
        [("Townb", False, "0", new)],
    ]
    for texts, facts in zip(given, found, strict=True):
        assert values(fact for fact in facts if not fact["known"]) == rounded(births.extract(texts).to_pylist())
