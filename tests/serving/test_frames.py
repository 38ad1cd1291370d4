import pandas as pd
import polars as pl
import pytest

TEXT = "Kari Ason was born in Townb."
ROW = {"text": TEXT, "head": "Kari Ason", "tail": "Townb"}


@pytest.mark.parametrize("text", [TEXT, "Nothing."])
def test_facts_turn_into_frames(text, births):
    facts = births.extract(text)
    assert len(facts) == (text == TEXT)
    assert pl.from_arrow(facts).to_dicts() == facts.to_pylist()
    frame = facts.to_pandas()
    assert list(frame.columns) == facts.column_names
    assert [(sentence["text"], list(sentence["head_span"])) for [sentence] in frame["evidence"]] == [
        (TEXT, [0, 9])
    ] * len(facts)


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_go_in_and_come_out(library, births):
    table = births.predict(library.DataFrame([ROW]))
    assert table.to_pylist() == births.predict([ROW]).to_pylist() == table.to_pandas().to_dict("records")
    assert pl.from_arrow(table)["tail"].to_list() == ["Townb"]
