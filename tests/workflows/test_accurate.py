"""The preset `accurate`, with a reader of cue words in the place of its network."""

import json
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest

import tailrex
from tailrex.workflows import reading
from tests.cue_reader import CueReader
from tests.tiny import TINY
from tests.workflows.test_general import BO, GERMAN, corpus, file, here, triples  # noqa: F401

pytestmark = pytest.mark.usefixtures("cue_reader", "here")

PEOPLE = [
    f"{a}{b}n {b.upper()}{a.lower()}sson" for a, b in product(map("".join, product("BDFGHKLMNP", "aeio")), "bdgklmrs")
]


@pytest.fixture
def births():
    """Each of 320 documents gives a birthplace, and the graph lacks every fifth."""
    facts = [(person, "born", f"Town{'abcdefghi'[at % 9]}") for at, person in enumerate(PEOPLE)]
    texts = [f"{head} was born in {tail}. Nobody saw {head} in Farville." for head, _, tail in facts]
    known = [*(fact for at, fact in enumerate(facts) if at % 5), (PEOPLE[1], "P569", "2 May 1900")]
    return SimpleNamespace(
        kg=file("kg.csv", "head,relation,tail", *(",".join(fact) for fact in known)),
        corpus=corpus(*texts, f"{PEOPLE[0]} was born on 1 May 1900."),
        relations=file("relations.csv", "id,description", "born,was born in", "P569,"),
        lacking=set(facts[::5]),
    )


def run(births, **options):
    return tailrex.run(births.kg, births.corpus, "out", relations=births.relations, settings=TINY, epochs=3, **options)


def test_a_run_adapts_reads_once_ranks_and_measures(births, cue_reader, monkeypatch):
    monkeypatch.setattr(reading, "PIECE_BYTES", 5000)
    result = run(births)
    assert len(cue_reader.read) == len(cue_reader.tagged) == 321
    date = (PEOPLE[0], "P569", "1900-05-01")
    known_to_be_new = {(f"new:{head} (person)", *rest) for head, *rest in [*births.lacking, date]}
    assert set(triples(result.facts)) == known_to_be_new and result.metrics["new_facts"]["already_known"] == 256

    (adapted,) = cue_reader.adapted
    assert (len(adapted.documents), len(adapted.facts)) == (281, 225)  # the graph without the 32 held-out facts
    figures = [result.metrics[name] for name in ("facts", "precision", "recall", "threshold", "too_few_labels")]
    assert figures == [32, 0.8, 1, 0.5, False] and "lower estimates" in Path("out/report.html").read_text("utf-8")
    assert result.metrics["expected_precision"]["value"] == pytest.approx(0.8, abs=0.05)
    assert tailrex.extract("out/model", births.corpus).supported == result.facts


def test_the_prior_only_ranks_and_suggests(births):
    towns = [f"Town{letter}" for letter in "abcdefghi"]
    table = file("entities.csv", "id,name", *(f"{name},{name}" for name in [*PEOPLE, *towns, "Farville"]))
    model = run(births, entities=table).model
    stated, unstated = f"{PEOPLE[0]} probably was born in Towna.", f"{PEOPLE[5]} was born in the town Townf."
    facts = tailrex.extract(
        model, corpus(stated, unstated, f"{PEOPLE[0]} was born on 1900.", "Bo Berg was born in Towna.")
    )
    born, date = sorted(facts.supported.to_pylist(), key=lambda fact: fact["text_score"])
    assert born["score"] > born["text_score"] == 0.6 and born["explanation"]["text"] is not None
    assert date["score"] == date["text_score"] == 0.9
    (guess,) = facts.suggested.to_pylist()
    assert (guess["head"], guess["evidence"][0]["text"]) == (PEOPLE[5], unstated)
    assert guess["text_score"] < 0.5 <= guess["score"]
    assert model.extract(stated)["score"].to_pylist() == pytest.approx([born["score"]])
    assert len(model.extract("Bo Berg was born in Towna.", ner="general")) == 1
    assert tailrex.similar(model, PEOPLE[1], "Townb").prototypes["relation"].to_pylist() == ["born"]


def test_text_alone_is_enough_and_its_entities_can_be_given_back(cli):
    text = corpus("Bo Berg was born in Oslo.", "BO BERG married Ada Lund.\nAda Lund was born on 1 May 1900.")
    assert cli("run", "--corpus", text, "--out", "out").error is None
    first, table = Path("out/facts.jsonl").read_text("utf-8"), Path("out/entities-found.csv")
    metrics = json.loads(Path("out/metrics.json").read_bytes())
    assert metrics["f1"] is None and metrics["too_few_labels"] and "No held-out fact" in metrics["basis"]
    assert f"{BO},BO BERG,Bo Berg,person,2" in table.read_text("utf-8") and "1900" not in table.read_text("utf-8")
    assert len(first.splitlines()) == 3
    table.write_text(table.read_text("utf-8").replace(BO, "Q1"), "utf-8")
    result = tailrex.run(corpus=text, out="out", entities=table)
    assert len(result.facts) == 3 and result.facts["head"].to_pylist().count("Q1") == 2
    assert result.facts["score"] == result.facts["text_score"] and "Q1" in table.read_text("utf-8")


def test_a_small_graph_gives_the_relations_but_no_prior():
    kg = file("kg.csv", "head,relation,tail", "Ada Lund,P19,Oslo")
    result = tailrex.run(
        kg, corpus("Ada Lund was born in Oslo.\nBo Berg was born in Oslo.\nAda Lund married Bo Berg."), "out"
    )
    assert triples(result.facts) == [(BO, "P19", "Oslo")] and result.facts["score"] == result.facts["text_score"]


def test_decisions_are_learned_from_and_remembered(cue_reader):
    text = corpus("Ada Lund married Bo Berg.", "Bo Berg was born in Oslo.")
    rows = [f"{BO},P26,new:Ada Lund (person),reject", f"{BO},P19,new:Oslo (location),accept"]
    result = tailrex.run(corpus=text, out="out", feedback=file("decisions.csv", "head,relation,tail,decision", *rows))
    (adapted,) = cue_reader.adapted
    assert (adapted.facts[0]["relation"], adapted.rejected["relation"].to_pylist()) == ("P19", ["P26"])
    assert result.facts["relation"].to_pylist() == ["P19"] and result.metrics["decisions"]["learned_from"] == 2
    assert tailrex.extract("out/model", text).supported == result.facts


def test_a_fact_that_is_accepted_without_its_text_is_not_learned_from(cue_reader):
    text = corpus("Ada Lund was born in Oslo.", "Bo Berg perhaps was born in Oslo.")
    rows = ["new:Ada Lund (person),P19,new:Oslo (location),accept,", f"{BO},P19,new:Oslo (location),accept,no"]
    tailrex.run(corpus=text, out="out", feedback=file("decisions.csv", "head,relation,tail,decision,stated", *rows))
    assert [fact["head"] for fact in cue_reader.adapted[0].facts] == ["new:Ada Lund (person)"]


def test_a_precision_cuts_the_list_where_its_mean_reaches_it():
    adverbs = ["surely "] * 2 + ["probably "] * 3
    text = corpus(*(f"{person} {adverb}was born in Oslo." for person, adverb in zip(PEOPLE, adverbs, strict=False)))
    assert [len(tailrex.extract("general", text, precision=asked).supported) for asked in (0.7, 0.95, 0.999)] == [
        5,
        2,
        0,
    ]


def test_a_stopped_run_does_not_tag_or_adapt_again(cue_reader, monkeypatch):
    monkeypatch.setattr(reading, "PIECE_BYTES", 10)
    text = corpus(*(f"{person} was born in Oslo." for person in PEOPLE[:6]))
    read = CueReader.read

    def stopping(self, documents, lowest):
        if len(cue_reader.read) == 4:
            raise KeyboardInterrupt
        return read(self, documents, lowest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(CueReader, "read", stopping)
        tailrex.run(corpus=text, out="out")
    assert len(tailrex.run(corpus=text, out="out").facts) == 6
    assert (len(cue_reader.tagged), len(cue_reader.adapted), len(cue_reader.read)) == (7, 1, 7)


def test_another_language_gets_fast_unless_a_preset_is_named(caplog):
    kg, text = file("kg.csv", "head,relation,tail", "Frau,lebt_in,Stadt"), corpus(GERMAN)
    assert tailrex.run(kg, text, "out", settings=TINY, epochs=1).model.preset.reader == "bag"
    assert "not in English" in caplog.text
    with pytest.raises(tailrex.InputError, match="not in English"):
        tailrex.run(kg, text, "out", preset="accurate")
    with pytest.raises(tailrex.InputError, match="Give --kg"):
        tailrex.run(corpus=text, out="out")


def test_train_adapts_to_marked_pairs(cue_reader):
    rows = [
        {"text": f"{name} was born in Oslo.", "head": name, "tail": "Oslo", "relation": "P19"} for name in PEOPLE[:20]
    ]
    tailrex.train(rows, "model", preset="accurate")
    model, (adapted,) = tailrex.load("model"), cue_reader.adapted
    assert adapted.marked and len(adapted.documents) == len(adapted.facts) == model.support["P19"] < 20
    assert model.relations == ["P19"] and model.evaluate(rows).auc == 1
    assert triples(model.extract(f"{PEOPLE[0]} was born in Oslo.\nBo Berg was born in Oslo.")) == [(BO, "P19", "Oslo")]
