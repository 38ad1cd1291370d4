"""Decisions on facts, a precision to reach, and what a fact says of itself."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import tailrex
from tailrex.data.matching import is_among
from tailrex.facts.precision import validated
from tailrex.facts.ranking import priority
from tailrex.formats.feedback import FEEDBACK
from tailrex.formats.labelled import read_bags
from tailrex.training.reviews import with_feedback
from tests.tiny import TINY

WORDINGS = "sold a boat to", "and"


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def key(fact):
    return fact["head"], fact["relation"], fact["tail"]


def decide(path, accepted=(), rejected=()):
    rows = [fact | {"decision": word} for facts, word in ((accepted, "accept"), (rejected, "reject")) for fact in facts]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def decision(head, relation, tail, accepted, text=None):
    evidence = (
        [{"text": f"{head} {text} {tail}", "head_span": [0, 3], "tail_span": [len(text) + 5, len(text) + 8]}]
        if text
        else []
    )
    return {"head": head, "relation": relation, "tail": tail, "accepted": accepted, "evidence": evidence}


def test_decisions_correct_labels_and_bring_new_pairs(materials):
    wrong, held_out = (bags.triples().to_pylist()[0] for bags in (materials.train, materials.valid))
    unrelated, relation = materials.train.pairs.to_pylist()[-1], wrong["relation"]
    rows = [
        decision(*key(wrong), False),
        decision(*key(held_out), False, "is not"),
        decision(unrelated["head"], relation, unrelated["tail"], True),
        decision("Ann", relation, "Bob", True, "likes"),
        decision("Cyd", relation, "Bob", True),
    ]
    feedback = pa.Table.from_pylist(rows, FEEDBACK)
    reviewed = with_feedback(materials, feedback)
    assert is_among(feedback, reviewed.train.triples()).tolist() == [False, False, True, True, False]
    assert len(reviewed.train) == len(materials.train) + 1
    assert len(reviewed.valid.facts) == len(materials.valid.facts) - 1
    assert is_among(feedback, materials.triples).sum() == 2 and not is_among(feedback, reviewed.triples).any()


@pytest.mark.parametrize("preset", ["fast", "pcnn-att"])
def test_training_follows_the_decisions(preset, fit, materials):
    names = [f"P{index:02}" for index in range(16)]
    relation = next(iter(materials.train.support))
    rows = [decision(name, relation, "Bob", index % 2 == 0, WORDINGS[index % 2]) for index, name in enumerate(names)]
    model = fit(preset, 8, with_feedback(materials, pa.Table.from_pylist(rows, FEEDBACK)))
    asked = [
        {
            "text": f"Zed {verb} Yan",
            "h": {"id": verb, "pos": [0, 3]},
            "t": {"id": "y", "pos": [len(verb) + 5, len(verb) + 8]},
        }
        for verb in WORDINGS
    ]
    accepted, rejected = model.scores(asked)[:, model.relations.index(relation)]
    assert accepted > 3 * rejected


def test_a_rejected_fact_is_never_proposed_again(demo, world, tmp_path):
    facts, out = read_lines(demo.folder / "facts.jsonl"), tmp_path / "out"
    file = decide(tmp_path / "decisions.jsonl", facts[20:40], facts[:3])
    rejected, accepted = set(map(key, facts[:3])), set(map(key, facts[20:40]))
    rerun = tailrex.run(
        world.kg, world.corpus, out, entities=world.entities, feedback=file, preset="fast", settings=TINY, epochs=3
    )
    remembered = tailrex.extract(out / "model", world.corpus, min_score=0)
    told = tailrex.extract(demo.folder / "model", world.corpus, feedback=file)
    for lists in ((rerun.facts, rerun.suggested), remembered[:2], told[:2]):
        listed = {key(fact) for table in lists for fact in table.to_pylist()}
        assert not listed & rejected and len(listed & accepted) >= 15


def test_train_takes_the_saved_file(demo, aligned, cli, tmp_path):
    file = decide(tmp_path / "decisions.jsonl", read_lines(demo.folder / "facts.jsonl")[:9])
    arguments = "--train", aligned / "train.jsonl", "--feedback", file, "--epochs", 1, "--out", tmp_path / "model"
    assert cli("train", *arguments, tiny=True).error is None
    assert len(tailrex.load(tmp_path / "model").knowledge.reviewed) == 9


def test_a_higher_precision_lists_fewer_and_says_what_it_rests_on(demo, world, cli, tmp_path, caplog):
    counts = []
    for asked in (0.3, 0.99):
        arguments = "--corpus", world.corpus, "--out", tmp_path / "facts.jsonl", "--precision", asked
        assert cli("extract", demo.folder / "model", *arguments).error is None
        counts.append(len(read_lines(tmp_path / "facts.jsonl")))
    assert len(demo.result.facts) == counts[0] > counts[1] and "lower estimate" in caplog.text

    file = decide(tmp_path / "decisions.jsonl", read_lines(demo.folder / "facts.jsonl")[::2])
    reviewed = tailrex.extract(demo.folder / "model", world.corpus, precision=0.99, feedback=file)
    assert len(reviewed.supported) > max(counts[1], counts[0] * 0.6) and "reviewed facts" in caplog.text


def test_run_judges_a_precision_by_decisions_that_it_did_not_train_on(demo, world, tmp_path):
    file = decide(tmp_path / "decisions.jsonl", read_lines(demo.folder / "facts.jsonl")[:80])
    options = {
        "entities": world.entities,
        "preset": "fast",
        "settings": TINY,
        "epochs": 3,
        "precision": 0.9,
        "feedback": file,
    }
    result = tailrex.run(world.kg, world.corpus, tmp_path / "out", **options)
    assert len(result.model.knowledge.reviewed) == 40
    assert 20 <= int(result.metrics["precision_cut"]["basis"].split()[3]) <= 40


def test_predict_keeps_the_rows_that_reach_a_precision(demo, aligned, caplog):
    with caplog.at_level("INFO", "tailrex"):
        rows = demo.result.model.predict(aligned / "test.jsonl", 0, precision=0.8)
    assert f"precision: {len(demo.result.model.predict(aligned / 'test.jsonl', 0)) - len(rows)}\n" in caplog.text
    gold = read_bags(aligned / "test.jsonl").triples()
    assert len(rows) > 20 and is_among(rows, gold).mean() > 0.7


def test_a_model_without_validation_results_refuses_a_precision(fit, materials):
    model = fit("pcnn-att", 1, replace(materials, valid=materials.valid.select(np.zeros(0, int))))
    with pytest.raises(tailrex.InputError, match="no validation results"):
        model.predict(materials.valid, precision=0.9)


def test_stated_facts_are_explained_by_their_text(demo):
    explained = [fact["explanation"] for fact in demo.result.facts.to_pylist()]
    assert np.mean([each["text"] > 1 for each in explained]) > 0.8
    assert np.mean([each["types"] for each in explained]) > 0 < np.std([each["graph"] for each in explained])
    assert all(0 < len(each["prototypes"]) <= 3 for each in explained)


def test_the_queue_puts_an_unsure_fact_of_a_rare_relation_first():
    rare, sure, common = priority(np.array([0.5, 0.99, 0.5]), np.array([10, 10, 1000]))
    assert rare > 10 * max(sure, common)


def test_unlinked_validation_pairs_stand_for_those_that_were_not_drawn(demo):
    judged = validated(demo.result.model.knowledge, supported=False)
    share = demo.result.metrics["alignment"]["negatives"]["share_sampled"]
    assert share < 1 and (judged.weight[judged.true > 0] == 1).all()
    assert judged.weight.max() == pytest.approx(1 / share)


def test_decisions_that_leave_no_fact_are_refused(materials):
    rows = [decision(*key(fact), False) for fact in materials.train.triples().to_pylist()]
    with pytest.raises(tailrex.InputError, match="reject every fact"):
        with_feedback(materials, pa.Table.from_pylist(rows, FEEDBACK))


def test_decisions_on_an_unknown_relation_are_refused(materials):
    feedback = pa.Table.from_pylist([decision("Ann", "/people/person/place_of_brith", "Bob", True)], FEEDBACK)
    with pytest.raises(tailrex.InputError, match="nearest: '/people/person/place_of_birth'"):
        with_feedback(materials, feedback)


def test_a_runs_export_has_accepted_facts_that_it_no_longer_lists(demo, tmp_path):
    listed = read_lines(demo.folder / "facts.jsonl")[0]
    file = decide(tmp_path / "decisions.jsonl", [listed, listed | {"tail": "elsewhere"}])
    tailrex.export(demo.folder, tmp_path / "out.jsonl", feedback=file, accepted_only=True)
    assert [fact["tail"] for fact in read_lines(tmp_path / "out.jsonl")] == [listed["tail"], "elsewhere"]


def test_extract_does_not_pass_json_off_as_a_table(demo, world, tmp_path):
    with pytest.raises(tailrex.InputError, match="tailrex export"):
        tailrex.extract(demo.folder / "model", world.corpus, tmp_path / "facts.csv")
