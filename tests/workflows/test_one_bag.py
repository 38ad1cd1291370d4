"""One bag through a loaded model, against the same rows in a file among others."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings

import tailrex
from tailrex.formats.opennre import json_lines
from tests.marked import one_pair_rows
from tests.tiny import BAG_PRESETS

ROW = {"text": "Ada was born in Oslo.", "h": {"pos": (0, 3)}, "t": {"pos": (16, 20)}}


def lines_of(bags):
    return [line for batch in bags.to_instances().to_batches() for line in json_lines(batch)]


def assert_as_in_a_file(model, rows, others, path):
    path.write_text("".join([*(json.dumps(row) + "\n" for row in rows), *others]), "utf-8")
    expected = model.scores(path)[0]
    np.testing.assert_allclose(model.scores(rows), [expected], rtol=2e-3, atol=1e-6)
    relation, score = model.infer(rows)
    assert score == pytest.approx(expected.max(), rel=2e-3)
    assert score == pytest.approx(expected[model.relations.index(relation)], rel=2e-3)
    alone, among = (model.predict(data, 0)[: len(expected)].sort_by("relation") for data in (rows, path))
    assert alone.schema == among.schema and alone.select(range(5)).equals(among.select(range(5)))
    for column in ("score", "text_score"):
        np.testing.assert_allclose(alone[column], among[column], rtol=2e-3, atol=1e-6)


@pytest.mark.parametrize("name", ["pcnn-att", "fast", "pa-trp", "mintz"])
@settings(max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(rows=one_pair_rows())
def test_any_rows_score_as_in_a_file(name, trained, materials, tmp_path, rows):
    others = lines_of(materials.valid.select(np.arange(10)))
    assert_as_in_a_file(trained(name), rows, others, tmp_path / "rows.jsonl")


@pytest.mark.parametrize("name", BAG_PRESETS)
def test_known_entities_score_as_in_a_file(name, trained, materials, tmp_path):
    others = lines_of(materials.valid.select(np.arange(1, 20)))
    for pair in (0, 59):
        rows = {row["text"]: row for row in map(json.loads, lines_of(materials.valid.select(np.array([pair]))))}
        assert_as_in_a_file(trained(name), list(rows.values()), others, tmp_path / "rows.jsonl")


@pytest.mark.parametrize("name", ["pcnn-att", "fast"])
def test_threads_get_what_one_would(name, trained, materials):
    model = trained(name)
    bags = [list(map(json.loads, lines_of(materials.valid.select(np.array([pair]))))) for pair in range(60)] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, bags)) == list(map(model.predict, bags))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "these rows mark 0 pairs"),
        ([ROW, ROW | {"h": {"pos": (4, 7)}}], "these rows mark 2 pairs"),
        ([ROW, ROW | {"text": "Ada"}], r"row 2: the span 16\.\.20 is empty, reversed or outside"),
        ([ROW, {"h": ROW["h"], "t": ROW["t"]}], "row 2: it has neither 'text' nor 'token'"),
    ],
)
def test_infer_says_what_is_wrong(trained, rows, message):
    with pytest.raises(tailrex.InputError, match=message):
        trained("pcnn-att").infer(rows)


def test_infer_takes_a_lone_row(trained):
    assert trained("pcnn-att").infer(ROW) == trained("pcnn-att").infer([ROW])
