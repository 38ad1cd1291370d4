import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tailrex import InputError
from tailrex.formats.cells import escaped, unescaped
from tailrex.formats.feedback import FEEDBACK, lessons, read_feedback

SENTENCE = {"document": "a.txt", "text": "😀 Kari, Oslo", "head_span": [2, 6], "tail_span": [8, 12]}
DECISION = {"head": "'=e1", "relation": "born_in", "tail": "e2", "decision": "accept"}


def saved(folder, *decisions):
    (folder / "decisions.jsonl").write_text("".join(json.dumps(each) + "\n" for each in decisions))
    return folder / "decisions.jsonl"


def test_the_last_decision_wins_and_keeps_its_sentences(tmp_path, caplog):
    caplog.set_level("INFO", "tailrex")
    last = DECISION | {"decision": "reject", "head_name": "Kari", "evidence": [SENTENCE | {"score": 0.5}]}
    table = read_feedback(saved(tmp_path, DECISION, DECISION | {"tail": 7}, last))
    assert table.schema == FEEDBACK
    assert [tuple(row.values())[:7] for row in table.to_pylist()] == [
        ("'=e1", "born_in", "e2", False, "Kari", None, [SENTENCE]),
        ("'=e1", "born_in", "7", True, None, None, []),
    ]
    assert "replace an earlier one on the same fact: 1" in caplog.text
    assert "both accepted and rejected: 1" in caplog.text


def test_the_newest_decision_stands_unless_it_was_overruled(tmp_path):
    ann = DECISION | {"reviewer": "Ann", "decided_at": "2027-01-01T09:00:00.000Z"}
    bo = DECISION | {"decision": "reject", "reviewer": "Bo", "decided_at": "2027-01-01T10:00:00+02:00"}
    (row,) = read_feedback(saved(tmp_path, ann, bo)).to_pylist()
    assert row["reviewer"] == "Ann"
    assert row["rivals"] == [{"decision": "reject", "reviewer": "Bo", "decided_at": "2027-01-01T08:00:00.000Z"}]
    (row,) = read_feedback(saved(tmp_path, bo | {"overrules": [ann]}, ann)).to_pylist()
    assert (row["reviewer"], row["rivals"]) == ("Bo", [])


def test_an_accepted_suggestion_is_no_lesson_in_reading(tmp_path):
    faint = {"evidence": [SENTENCE | {"score": 0.2}]}
    changes = [{}, faint, {"text_score": 0.1}, {"stated": False}, faint | {"stated": True}, faint | {"decision": "no"}]
    file = saved(tmp_path, *(DECISION | {"tail": tail} | change for tail, change in enumerate(changes)))
    assert lessons(read_feedback(file))["tail"].to_pylist() == ["0", "4", "5"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_a_table_filled_in_by_hand(tmp_path, name, caplog):
    rows = [["Head", "Relation", "Tail", "Decision", "evidence"]]
    rows += [["'=a", "r", f"'00{n}", mark, "Some text"] for n, mark in enumerate(["Accept", "NO", 1, 0, "", True])]
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / name)
    else:
        (tmp_path / name).write_text("\n".join((";" if "csv" in name else "\t").join(map(str, row)) for row in rows))
    table = read_feedback(tmp_path / name).to_pydict()
    assert table["accepted"] == [True, False, True, False, True]
    assert (set(table["head"]), table["tail"]) == ({"=a"}, ["000", "001", "002", "003", "005"])
    assert "empty decision: 1" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"decision": "maybe"}, "'maybe' is not a decision"),
        ({"evidence": [SENTENCE | {"tail_span": [8, 13]}]}, "evidence.0: the span 8..13"),
        ({"evidence": [{"text": "a"}]}, "evidence.0.head_span: Field required"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, change, message):
    with pytest.raises(InputError, match=f"line 2: {message}"):
        read_feedback(saved(tmp_path, DECISION, DECISION | change))


def test_facts_are_not_decisions_and_an_empty_file_holds_none(tmp_path):
    with pytest.raises(InputError, match="no column for decision"):
        read_feedback(saved(tmp_path, {"head": "a", "relation": "r", "tail": "b", "score": 1}))
    assert read_feedback(saved(tmp_path)) == FEEDBACK.empty_table()


@given(st.text("'=-@ \t01e.a", max_size=5))
@settings(derandomize=True, deadline=None)
def test_escaping_can_be_undone(cell):
    assert unescaped(escaped(cell)) == cell
    assert not escaped(cell).lstrip().startswith(("=", "-", "@"))


def test_a_decision_on_no_relation_is_refused(tmp_path):
    (file := tmp_path / "decisions.csv").write_text("head,relation,tail,decision\nAnn,NA,Bob,accept\n")
    with pytest.raises(InputError, match="line 2: NA is no relation"):
        read_feedback(file)
