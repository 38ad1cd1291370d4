from urllib.parse import urljoin

import numpy as np
import pyarrow as pa
from playwright.sync_api import expect

from tailrex.data.tables import ENTITIES, TRIPLES
from tailrex.data.tree import RelationTree
from tailrex.evaluation.summary import evaluate_scores
from tailrex.report import page as report
from tailrex.report.names import relation_names
from tailrex.workflows.align import align
from tests.evaluation.cases import labelled_bags, random_case
from tests.report.samples import FORMULA, MARKUP, fact, numbered, table


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def heads(page):
    return texts(page, "#list h3 a:first-child")


def entities(**types):
    rows = [{"id": key, "name": key.upper(), "aliases": [], "types": value} for key, value in types.items()]
    return pa.Table.from_pylist(rows, ENTITIES)


def test_markup_stays_text_everywhere(show):
    fields = dict.fromkeys(("head", "head_name", "relation", "document"), MARKUP)
    why = {"text": 1, "prototypes": [{"relation": MARKUP, "similarity": 0.5}]}
    facts = [fact(MARKUP, ((0, 5), (12, 16)), tail_name=FORMULA, explanation=why, **fields)]
    evaluation = evaluate_scores(*random_case(names=[MARKUP, "b", "c"])[0])
    page = show(
        facts,
        evaluation=evaluation,
        listed=evaluation,
        note=MARKUP,
        names={MARKUP: MARKUP},
        entities=entities(e2=[MARKUP]),
    )
    assert page.locator("img").count() == 0
    assert texts(page, "h3 > *") == [MARKUP, MARKUP, FORMULA]
    for place in ("blockquote > span", "cite", "header > .note", ".why dt", ".tree .relation", "th"):
        assert MARKUP in texts(page, place), place
    page.select_option("#filters [name=relation]", label=f"{MARKUP} (1)")
    assert heads(page) == [MARKUP]
    page.click("h3 a")
    expect(page.locator(".pill > title")).to_have_text([MARKUP, FORMULA])
    assert page.locator("img").count() == 0


def test_spans_are_code_points_and_may_nest(show):
    page = show([fact("😀 北京是首都", ((5, 7), (2, 4))), fact("Leeds FC won", ((0, 8), (0, 5)), head="e3")])
    assert [span.inner_html() for span in page.locator("blockquote > span").all()] == [
        '😀 <mark class="tail">北京</mark>是<mark class="head">首都</mark>',
        '<mark class="head tail">Leeds</mark><mark class="head"> FC</mark> won',
    ]


def test_each_filter_narrows_the_list(show):
    facts = [
        fact(head="a", head_name="A"),
        fact("Kari lives in Zürich", head="b", head_name="B", relation="r10", score=0.7, tail="e3"),
        fact(head="c", head_name="C", score=0.3, document="letters.txt"),
    ]
    types = entities(a=["person"], b=["firm", "person"], e3=["city"])
    page = show(facts, support={"r00": 100, "r10": 99}, entities=types, descriptions={"r10": "seat"})
    typed = [("words", "ZURICH kari", "B"), ("words", "letters", "C"), ("words", "seat", "B"), ("score", "0.7", "AB")]
    chosen = [("relation", "r00", "AC"), ("rarity", "rare", "B"), ("rarity", "common", "AC")]
    for name, value, expected in [*typed, *chosen, ("head_types", "person", "AB"), ("tail_types", "city", "B")]:
        page.click("#clear")
        (page.fill if name in ("words", "score") else page.select_option)(f"#filters [name={name}]", value)
        assert heads(page) == list(expected), (name, value)
    page.fill("[name=words]", "letters")
    assert texts(page, "#count") == ["No fact here matches."]
    page.click("#clear")
    assert heads(page) == list("ABC")


def test_a_new_entity_has_the_type_that_the_reader_found(tab, tmp_path):
    facts = table(numbered(3)).append_column("head_type", pa.array(["person", None, "person"]))
    report.write_page(tmp_path / "report.html", facts, entities=entities(h2=["firm"]))
    tab.goto((tmp_path / "report.html").as_uri())
    assert texts(tab, "[name=head_types] option") == ["All", "firm (1)", "person (1)"]


def test_a_menu_counts_the_facts_that_each_choice_would_leave(show):
    facts = [*numbered(3), fact(relation="/a/born_in", score=0.2), fact(relation="P19", head="e3")]
    page = show(facts, [fact(head="e4")], names={"P19": "seat"})
    assert texts(page, "#filters [name=relation] option") == ["All", "born in (1)", "r00 (3)", "seat (1)"]
    page.click("#list [value=accept]")
    page.fill("[name=score]", "0.5")
    page.select_option("[name=status]", "undecided")
    assert texts(page, "#filters [name=relation] option") == ["All", "born in (0)", "r00 (2)", "seat (1)"]
    assert texts(page, "[name=status] option")[1:4] == ["Undecided (3)", "Accepted (1)", "Rejected (0)"]


def test_relations_go_by_names_that_tell_them_apart():
    expected = {
        "/people/person/place_of_birth": "place of birth",
        "http://example.org/terms#birthPlace": "birth place",
        "WORKS_AT": "works at",
        "per:title": "title (per)",
        "org:title": "title (org)",
        "part of a/b": "part of a/b",
        "P19": "born in",
        "P20": "where someone died",
        "P21": "P21",
    }
    assert relation_names(expected, {"P19": "born in"}, {"P20": "where someone died"}) == expected


def test_an_entity_has_a_view_with_a_graph_of_its_known_and_new_facts(show):
    facts = [fact(), fact(head="e3", head_name="Kari"), fact(head="e4", head_name="Karin", tail="e1", tail_name="Kari")]
    known = pa.Table.from_pylist([{"head": "e1", "relation": "spouse", "tail": "ola"}], TRIPLES)
    page = show(facts, known=known, entities=entities(ola=[]))
    page.fill("#entity-name", "kari")
    assert page.locator("#entity-names option").all_text_contents() == ["Kari (e1)", "Kari (e3)", "Karin"]
    page.fill("#entity-name", "Kari (e1)")
    assert heads(page) == ["Kari", "Karin"]
    assert sorted(texts(page, ".pill text")) == ["Kari", "Karin", "OLA", "Oslo"]
    assert texts(page, ".link text.known") == ["spouse"]
    page.get_by_role("button", name="Oslo").press("Enter")
    expect(page.locator("#entity-title")).to_have_text("Oslo")
    assert heads(page) == ["Kari", "Kari"]
    page.go_back()
    expect(page.locator("#entity-title")).to_have_text("Kari (e1)")


def test_evidence_opens_in_its_surroundings(show):
    before, sentence, after = "😀 " + "Far off. " * 90 + "Just before. ", "Kari lives in Oslo", f". {MARKUP}"
    facts = [fact(), fact(head="e3", document="changed.txt")]
    for each in facts:
        each["evidence"][0]["start"] = len(before)
    text = before + sentence + after
    page = show(facts, pieces=[("a.txt", 0, text[:700]), ("a.txt", 700, text[700:]), ("changed.txt", 0, text[1:])])
    page.get_by_role("button", name="In context").click()
    shown = page.locator("blockquote > span").first.inner_text()
    assert shown.startswith("… ") and shown.endswith(f"Just before. {sentence}{after}") and "😀 Far" not in shown


def test_links_lead_to_web_pages_and_files_of_the_corpus_only(show, tmp_path):
    (tmp_path / "corpus").mkdir()
    files = [tmp_path / "corpus" / name for name in ("a #1 ü?.txt", "rows.csv")]
    for file in files:
        file.write_text("text")
    documents = [files[0].name, "rows.csv:7", "https://example.org/a?b=c", "javascript:void(0)", "../other.txt", None]
    page = show([fact(head=str(name), document=name) for name in documents], corpus=tmp_path / "corpus")
    links = [link.get_attribute("href") for link in page.locator("cite a").all()]
    assert [urljoin(page.url, link) for link in links] == [*(file.as_uri() for file in files), documents[2]]
    assert texts(page, "cite") == documents[:-1]
    assert str(tmp_path) not in (tmp_path / "report.html").read_text("utf-8")


def test_a_citation_has_its_page_and_the_fields_of_its_record(show, tmp_path):
    (tmp_path / "a.pdf").write_text("")
    facts = [fact(head="a", document="7"), fact(head="b", document="a.pdf")]
    facts[0]["evidence"][0]["fields"] = {"url": "https://a.example/7", "title": MARKUP, "author": "Ola"}
    facts[1]["evidence"][0] |= {"page": 3, "section": "Youth", "fields": {"url": "javascript:alert(1)"}}
    page = show(facts, corpus=tmp_path / "a.pdf")
    assert texts(page, "cite") == [f"7 · {MARKUP}", "a.pdf · page 3 · Youth"]
    links = [link.get_attribute("href") for link in page.locator("cite a").all()]
    assert links == ["https://a.example/7", "./a.pdf#page=3"]
    assert "author: Ola" in page.locator("cite").first.get_attribute("title")


def test_a_second_birthplace_is_flagged_with_the_known_one(show):
    known = pa.Table.from_pylist([{"head": f"h{n}", "relation": "r00", "tail": "t"} for n in range(1, 12)], TRIPLES)
    page = show(numbered(2), known=known, entities=entities(t=[]))
    page.select_option("[name=status]", "contradicts")
    assert heads(page) == ["Name1"]
    expect(page.locator("#list .warning")).to_contain_text("which has T in place of Oslo. In 100%")


def test_an_explanation_shows_the_sources_that_the_model_has(show):
    why = {"text": 4.0, "types": -1.0, "corpus": float("nan"), "prototypes": [{"relation": "r7", "similarity": 0.25}]}
    page = show([fact(explanation=why), fact(head="e3", text_score=None, evidence=[])])
    assert texts(page, ".why div dt") == ["Sentences", "Entity types", "r7"]
    assert texts(page, ".why div dd") == ["+4.00", "−1.00", "+0.25"]
    assert page.locator(".against").get_attribute("style") == "width: 12.5%"
    assert "does not break its score down" in texts(page, ".why")[1]
    assert "null" not in "".join(texts(page, "#list"))


def test_a_long_list_is_drawn_a_page_at_a_time_and_says_what_it_leaves_out(show, monkeypatch):
    monkeypatch.setattr(report, "MAX_FACTS", 1010)
    page = show(numbered(1013), [fact(head_name="Ola")])
    assert "holds the best 1,010 and leaves out 3" in page.inner_text("main")
    assert (len(heads(page)), texts(page, "#count")) == (25, ["1 to 25 of 1,010 facts"])
    page.press("#next", "Enter")
    assert heads(page)[0] == "Name25"
    page.keyboard.press("k")
    expect(page.locator(":focus h3")).to_contain_text("Name24")
    page.fill("#page", "99")
    page.keyboard.press("Enter")
    assert heads(page) == [f"Name{n}" for n in range(1000, 1010)]
    page.click("a[href='#suggested']")
    expect(page.locator("#list h3")).to_have_text(["Ola r00 Oslo suggested"])


def test_accuracy_the_tree_and_the_alignment(show, tmp_path):
    (tmp_path / "kg.tsv").write_text("head\trelation\ttail\nKari Berg\t<i>in\tOslo\nOla Moe\t<i>at\tOslo\n")
    (tmp_path / "text.txt").write_text("We know that Kari Berg lives in Oslo.")
    summary = align(tmp_path / "kg.tsv", tmp_path / "text.txt", tmp_path / "aligned").summary
    summary["negatives"]["share_sampled"] = 0.5
    page = show(
        [fact(), fact(relation="r10", head_name="Ola")],
        alignment=summary,
        evaluation=(evaluation := evaluate_scores(*random_case()[0])),
        listed=evaluation,
        tree=RelationTree.of(["NA", "r00", "r10"], {"r00": "places", "r10": "places"}),
        support={"r00": 500, "r10": 5},
    )
    expected = {
        "Accuracy": ["lower estimate", "negatives are a sample", "All relations", "For research"],
        "Alignment": ["Matched 1 of 2 facts", "never mentioned 1", "<i>in 1", "with no sentence <i>at"],
        "Relations": ["places 505 rows 2 new", "r10 rare 5 rows"],
    }
    for view, phrases in expected.items():
        page.get_by_role("link", name=view).press("Enter")
        for phrase in phrases:
            expect(page.locator("main")).to_contain_text(phrase, use_inner_text=True)
        expect(page.locator("#list")).to_be_hidden()
    assert len(page.get_attribute("polyline", "points").split()) > 100
    page.get_by_role("link", name="facts of r10").press("Enter")
    expect(page.locator("#list h3 a:first-child")).to_have_text(["Ola"])


def test_an_empty_run_has_a_page(show):
    page = show([], evaluation=evaluate_scores(np.zeros((1, 1), np.float32), labelled_bags([[]]), ["a"], {"a": 1}))
    for key in "jau":
        page.keyboard.press(key)
    page.fill("[name=words]", "a")
    assert "No new fact was found" in page.inner_text("main")
    assert "metrics are undefined" in page.text_content("main")
