"""No result depends on how the work is cut up."""

import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import tailrex
from tailrex import checkpoints
from tailrex.corpus import discovery, names, scan, text
from tailrex.data import ragged
from tailrex.facts.ranking import Facts
from tailrex.formats import graph
from tailrex.formats.clean import read_clean
from tailrex.formats.documents import read_documents
from tailrex.formats.source import Source
from tailrex.shards import engines
from tailrex.shards import workspace as workspace_module
from tailrex.shards.workspace import workspace
from tailrex.workflows.partitions import find_facts
from tests.corpus.tables import documents, entities, pairs, triples


def test_alignment_is_the_same_on_any_number_of_threads(world, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BATCH_BYTES", 20_000)
    written = []
    for cores, out in ((1, tmp_path / "one"), (5, tmp_path / "it's a=b [1]*?")):
        monkeypatch.setattr(engines, "CORES", cores)
        tailrex.align(world.kg, world.corpus, out, world.entities)
        written.append({file.name: file.read_bytes() for file in out.iterdir()})
    assert written[0] == written[1]


def test_partitions_give_the_facts_of_one_pass_in_memory(world, trained, monkeypatch):
    model, corpus = trained("fast", 30), [next(read_documents(world.corpus))[:40]]
    known = model.knowledge.known_triples()
    whole = model.new_facts(model.discoverer(corpus).candidates, known, 0)
    assert len(whole.supported) + len(whole.suggested) > 10 and whole.known
    monkeypatch.setattr(scan, "PARTITION", 40)
    with workspace() as space:
        found = scan.scan_corpus(corpus, model.knowledge.entities, known, space=space)
        parts = find_facts(model, found, known, space, 0)
    assert len(list(found.partitions())) > 3 and parts.known == whole.known
    for table, expected in zip(parts[:2], whole[:2], strict=True):
        assert table.schema == expected.schema
        assert table["score"].to_pylist() == sorted(table["score"].to_pylist(), reverse=True)
        assert scores(table) == pytest.approx(scores(expected), abs=1e-5)


def scores(facts):
    return {(row["head"], row["relation"], row["tail"]): row["score"] for row in facts.to_pylist()}


def test_any_columns_are_carried_and_rows_can_be_dropped(trained, monkeypatch):
    def new_facts(_, data, known, *options):
        bags, size = data.bags, data.bags.sizes.astype(float)
        why = pa.StructArray.from_arrays(
            [pa.array(size, pa.float32()), bags.pairs["head_types"].combine_chunks()], ["a", "B"]
        )
        table = pa.table({"head": bags.pairs["head"], "relation": bags.pairs["head"], "tail": bags.pairs["tail"]})
        table = table.append_column("score", pa.array(size)).append_column("why", why)
        return Facts(table, table[:0], len(known))

    model = trained("fast")
    for module in ("bag_model", "partitions"):
        monkeypatch.setattr(f"tailrex.workflows.{module}.new_facts", new_facts)
    with workspace() as space:
        found = scan.scan_corpus(documents("Al saw Bo. Bo saw Cy. Cy saw Bo."), entities("Al", "Bo", "Cy"), space=space)
        known = triples(("Bo", "r", "Al"), ("Al", "r", "Cy"), ("Al", "r", "nobody"))
        facts = find_facts(model, found, known, space, finish=lambda rows: rows.filter(pc.field("head") != "Bo"))
    assert facts.supported.select(["head", "why"]).to_pylist() == [
        {"head": "Cy", "why": {"a": 2, "B": []}},
        {"head": "Al", "why": {"a": 1, "B": []}},
    ]
    assert facts.known == 1


def test_a_very_frequent_pair_is_capped_evenly_and_counted(monkeypatch, caplog):
    monkeypatch.setattr(scan, "MAX_BAG", 3)
    corpus = documents(*(f"Al saw Bo on day {day}." for day in range(9)), "Al saw Cy.")
    with caplog.at_level(logging.INFO, "tailrex"):
        bags = discovery.Discoverer(entities("Al", "Bo", "Cy"), triples())(corpus).candidates
    assert bags.sizes.tolist() == [3, 1, 3, 1] and bags.documents.to_pylist() == ["d0", "d3", "d6", "d9"]
    assert "sentences not scored" in caplog.text and caplog.text.rstrip().endswith(": 6")


def test_spaced_sampling_favours_no_item():
    items, _ = ragged.spaced(np.zeros(7000, int), np.full(7000, 7), 3, np.random.default_rng(0))
    assert (np.diff(items.reshape(-1, 3)) > 0).all()
    np.testing.assert_allclose(np.bincount(items), 3000, rtol=0.05)


def test_the_text_for_word_vectors_is_a_bounded_sample_of_all_shards(monkeypatch):
    for module in (text, scan):
        monkeypatch.setattr(module, "BATCH_BYTES", 1000)
    corpus = documents(*(f"Day {day:04} came." for day in range(2000)))
    sample = scan.scan_corpus(corpus, entities("Al"), sample_bytes=3000).sentences.to_pylist()
    assert 2000 < len("".join(sample)) < 3300 and sample[-1] > "Day 1980"


def test_a_sort_larger_than_the_memory_limit_spills(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace_module, "MEMORY_MB", 64)
    monkeypatch.setattr(workspace_module, "CORES", 1)
    with workspace(tmp_path) as space:
        shards = space.shards()
        for part in np.split(np.random.default_rng(0).permutation(400_000), 20):
            shards.add(pa.table({"n": part, "text": pa.repeat("x" * 250, len(part))}))
        parts = space.query("SELECT * FROM rows ORDER BY n", rows=shards)
        first = next(parts)["n"]
        assert any((space.folder / "spill").iterdir())
        assert (np.concatenate([first, *(part["n"] for part in parts)]) == np.arange(400_000)).all()
    assert not any(tmp_path.iterdir())


def test_a_discoverer_builds_its_matcher_once_and_remembers_no_text(monkeypatch):
    find = discovery.Discoverer(entities("Ann Brook", "Oslo", "Cy"), triples(("Oslo", "r", "Cy"), ("Cy", "r", "Oslo")))
    monkeypatch.setattr(names, "Lexicon", None)
    person = "Ann Brook sang. Then Brook left Oslo."
    stranger = "Then Brook left Oslo."
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda each: find(documents(each)), [person, stranger] * 10))
    assert [pairs(each.candidates) for each in found] == [[("Ann Brook", "Oslo"), ("Oslo", "Ann Brook")], []] * 10


def test_what_is_kept_comes_back_mapped_and_writable(materials, tmp_path):
    value = [materials.train, np.array(3.0), np.zeros((0, 2), bool), np.arange(6).reshape(2, 3).T, triples()]
    checkpoints.save(tmp_path / "kept", value)
    before = pa.total_allocated_bytes()
    restored = checkpoints.restore(tmp_path / "kept", type(materials.train))
    assert pa.total_allocated_bytes() <= before
    assert checkpoints.fingerprint(restored) == checkpoints.fingerprint(value)
    restored[3] += 1
    assert checkpoints.restore(tmp_path / "kept", type(materials.train))[3][0, 0] == 0
    (tmp_path / "cut").write_bytes((tmp_path / "kept").read_bytes()[:-9])
    assert checkpoints.restore(tmp_path / "cut") is None


@pytest.mark.parametrize(
    ("row", "clean"),
    [("c\tr\td", True), ("NA\tnull\t007\r", True), ("a\tr\tb\n", True), ("é\t位于\tO'Neil, C#", True)]
    + [(row, False) for row in ('"c"\tr\td', "c \tr\td", "c\t\td", "# c\tr\td", "c\xa0e\tr\td", "tail\trelation\thead")]
    + [(row, False) for row in ("c\x1f\tr\td", "c\tr\td\t", "x\tr\ty\r# c\tr\td")],
)
def test_the_quick_reader_agrees_with_the_general_one(row, clean, tmp_path, monkeypatch):
    (path := tmp_path / "kg.tsv").write_text(f"tail\trelation\thead\na\tr\tb\n{row}\n", "utf-8-sig")
    assert (read_clean(Source(path), graph.TRIPLE_COLUMNS) is not None) == clean
    quick = graph.read_graph(path, None)
    monkeypatch.setattr(graph, "read_clean", lambda *_: None)
    assert quick == graph.read_graph(path, None)


@pytest.mark.parametrize(("options", "message"), [({"engine": "spark"}, "local or ray"), ({"ray_address": "x"}, "Add")])
def test_a_wrong_engine_is_refused(options, message, world, tmp_path):
    with pytest.raises(tailrex.InputError, match=message):
        tailrex.align(world.kg, world.corpus, tmp_path / "out", **options)
    assert not any(tmp_path.iterdir())
