import pyarrow as pa
import pytest

from tailrex.facts.measuring import evaluate_list
from tailrex.report.verdict import verdict
from tailrex.report.wording import list_row

DESCRIBED = {"r": {"rows": 5, "description": "as it says"}}


def held_out(listed, true):
    rows = [{"head": f"h{n}", "relation": "r", "tail": "t", "text_score": 0.9} for n in range(max(listed, true))]
    facts = pa.Table.from_pylist(rows)
    return evaluate_list(facts[:listed], facts[:true], ["r"], {})


def aligned(lost):
    return {"facts": {"given": 100, "dropped": {"an entity is never mentioned": lost}}}


def test_the_estimate_says_what_it_rests_on():
    told = verdict({"r": 212}, DESCRIBED, 100, held_out(40, 30), None, aligned(0))
    assert told.right == "About 160 (75%) may be right." and "confirmed 30 of the 40 facts" in told.basis
    told = verdict({"r": 212}, DESCRIBED, 100, held_out(4, 3), None, aligned(0))
    assert not told.right and "Too few" in told.basis
    told = verdict({"r": 10}, DESCRIBED, 0, None, {"value": 0.8, "basis": "a guess"}, None)
    assert told[:2] == ("About 8 (80%) may be right.", "That is a guess.")


def test_a_few_facts_give_no_percentage():
    assert list_row("r", held_out(1, 1).per_relation) == ["r", "1 of 1", "1 of 1"]
    assert list_row("r", held_out(20, 5).per_relation) == ["r", "5 of 20 (25%)", "5 of 5"]


@pytest.mark.parametrize(
    ("relations", "known", "alignment", "advice"),
    [
        (DESCRIBED, 100, aligned(60), "Add aliases to --entities, or text about these entities: 60%"),
        ({"r": {"rows": 5, "description": None}}, 100, aligned(5), "Describe the relations"),
        (DESCRIBED, 0, None, "--kg"),
        (DESCRIBED, 100, aligned(5), "--feedback"),
    ],
)
def test_the_advice_names_what_the_run_lacked(relations, known, alignment, advice):
    assert advice in verdict({"r": 3}, relations, known, None, None, alignment).advice
