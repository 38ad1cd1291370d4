"""The main job, on the demo's world."""

import csv
import json

import pytest

import tailrex
from tests.tiny import TINY


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def triples(rows):
    return {(row["head"], row["relation"], row["tail"]) for row in rows}


def test_the_demo_finds_what_was_withheld(demo, world):
    found, withheld = triples(read_lines(demo.folder / "facts.jsonl")), triples(world.withheld.to_pylist())
    assert len(found & withheld) > 0.75 * max(len(found), len(withheld))
    assert len({relation for _, relation, _ in found & withheld}) >= 12


def test_facts_are_new_ranked_and_stated_by_their_evidence(demo, world):
    facts, suggested = (read_lines(demo.folder / name) for name in ("facts.jsonl", "suggested.jsonl"))
    documents = {row["id"]: row["text"] for row in read_lines(world.corpus)}
    with world.kg.open(encoding="utf-8") as lines:
        assert not triples(facts + suggested) & triples(csv.DictReader(lines, delimiter="\t"))
    assert facts == demo.result.facts.to_pylist() == sorted(facts, key=lambda fact: -fact["score"])
    assert all(fact["text_score"] < 0.5 for fact in suggested)
    for fact in facts:
        assert 0.5 <= fact["text_score"] <= 1 and 0.5 <= fact["evidence"][0]["score"] <= 1
        for evidence in fact["evidence"]:
            assert documents[evidence["document"]].startswith(evidence["text"], evidence["start"])
            for side in ("head", "tail"):
                assert evidence["text"][slice(*evidence[f"{side}_span"])].split()[0] in fact[f"{side}_name"]


def test_the_folder_holds_metrics_a_report_and_a_model(demo):
    metrics = json.loads((demo.folder / "metrics.json").read_bytes())
    assert (
        metrics["shared_pairs"] == 0 and metrics["facts"] > 50 and {"training", "extraction"} < set(metrics["seconds"])
    )
    assert "model-written" in (demo.folder / "report.html").read_text("utf-8")
    assert tailrex.load(demo.folder / "model").relations == demo.result.model.relations


def test_extract_repeats_run_from_the_model_alone(demo, world, cli, tmp_path):
    result = cli("extract", demo.folder / "model", "--corpus", world.corpus, "--out", tmp_path / "again.jsonl")
    assert result.error is None
    assert read_lines(tmp_path / "again.jsonl") == read_lines(demo.folder / "facts.jsonl")


def test_extract_takes_new_entities_and_more_known_facts(demo, tmp_path):
    (tmp_path / "text.txt").write_text("Zed Quux was born in Qwertyville.\nYan Foo was born in Qwertyville.\n")
    relation = "/people/person/place_of_birth"
    (tmp_path / "kg.tsv").write_text(
        f"head\trelation\ttail\nYan Foo\t{relation}\tQwertyville\nZed Quux\tknows\tYan Foo\n"
    )
    facts = tailrex.extract(demo.folder / "model", tmp_path / "text.txt", kg=tmp_path / "kg.tsv")
    assert triples(facts.supported.to_pylist()) == {("Zed Quux", relation, "Qwertyville")} and facts.known == 1


@pytest.mark.parametrize(
    ("sentence", "stated"),
    [
        ("{} was born in {}.", True),
        ("{} was not born in {}.", False),
        ("The quiz named {}, {} and Peru.", False),
        ("", False),
    ],
)
def test_only_a_statement_is_evidence(sentence, stated, demo):
    fact = next(fact for fact in demo.result.facts.to_pylist() if fact["relation"].endswith("place_of_birth"))
    found = demo.result.model.extract(sentence.format(fact["head_name"], fact["tail_name"]))
    assert triples(found.to_pylist()) == (triples([fact]) if stated else set())
    assert found.schema == demo.result.facts.schema


@pytest.mark.parametrize("preset", ["fast", "pa-trp"])
def test_a_csv_of_names_and_a_folder_of_chinese_text_are_enough(preset, tmp_path):
    schools = [(f"{a}{b}大学", f"{b}{a}市") for a in "甲乙丙丁戊" for b in "子丑寅卯辰"]
    (tmp_path / "kg.csv").write_text("".join(f"{school},位于,{town}\n" for school, town in schools[1:]), "utf-8-sig")
    with (tmp_path / "kg.csv").open("a", encoding="utf-8") as graph:
        graph.write(f"{schools[0][0]},合作,某某公司\n{schools[0][1]},合作,某某公司\n")
    (tmp_path / "text").mkdir()
    for number, (school, town) in enumerate(schools):
        (tmp_path / "text" / f"{number}.txt").write_text(
            f"{school}位于{town}。{school}的学生去过{schools[number - 1][1]}。", "utf-8"
        )
    result = tailrex.run(
        tmp_path / "kg.csv", tmp_path / "text", tmp_path / "out", preset=preset, settings=TINY, epochs=40
    )
    assert triples(result.facts.to_pylist()) == {(schools[0][0], "位于", schools[0][1])}
    assert schools[0][0] in (tmp_path / "out" / "facts.jsonl").read_text("utf-8")


def test_one_fact_and_one_sentence_finish(tmp_path, cli):
    (tmp_path / "kg.csv").write_text("head,relation,tail\nKari,lives_in,Oslo\n")
    (tmp_path / "text.txt").write_text("Kari lives in Oslo.")
    for _ in range(2):  # the second run replaces the first
        result = cli(
            "run",
            "--kg",
            tmp_path / "kg.csv",
            "--corpus",
            tmp_path / "text.txt",
            "--out",
            tmp_path,
            "--preset",
            "fast",
            tiny=True,
        )
        assert result.error is None
    assert json.loads((tmp_path / "metrics.json").read_bytes())["auc"] is None
    assert (tmp_path / "text.txt").exists() and (tmp_path / "facts.jsonl").exists()


def test_a_run_replaces_a_model_that_train_put_in_its_folder(aligned, tmp_path):
    (tmp_path / "kg.csv").write_text("head,relation,tail\nKari,lives_in,Oslo\n")
    (tmp_path / "text.txt").write_text("Kari lives in Oslo.")
    arguments, options = (tmp_path / "kg.csv", tmp_path / "text.txt", tmp_path), {"settings": TINY, "epochs": 1}
    tailrex.train(aligned / "valid.jsonl", tmp_path / "model", preset="mintz", **options)
    tailrex.run(*arguments, preset="fast", **options)
    assert tailrex.load(tmp_path / "model").relations == ["lives_in"]
    (tmp_path / "model" / "notes.txt").write_text("mine")
    with pytest.raises(tailrex.InputError, match=r"notes\.txt"):
        tailrex.run(*arguments, preset="fast", **options)
