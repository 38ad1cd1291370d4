import json

import pytest
from playwright.sync_api import expect

import tailrex
from tailrex.formats.feedback import lessons, read_feedback
from tests.report.samples import FORMULA, MARKUP, fact, numbered, table


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def states(page):
    return page.locator("#list > li").evaluate_all("items => items.map(item => item.dataset.decision)")


def saved(page, path):
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(path)
    return read_feedback(path)


def test_decisions_by_keyboard_survive_a_reload_and_a_rerun(show, tmp_path):
    facts = [fact("😀 Kari, Oslo", ((2, 6), (8, 12)), head=MARKUP, head_name=FORMULA), *numbered(3)]
    page = show(facts)
    press(page, "jarau")
    expect(page.locator(":focus h3")).to_contain_text("Name1")
    page.reload()
    assert states(page) == ["accept", "reject", "", ""]
    expect(page.get_by_role("button", pressed=True)).to_have_text(["Accept", "Reject"])

    assert states(show(facts, name="other.html")) == [""] * 4
    assert states(show(facts[:0:-1])) == ["", "", "reject"]
    first, second = saved(page, tmp_path / "decisions.jsonl").to_pylist()  # the first is no longer on the page
    assert (first["head"], first["head_name"], first["accepted"]) == (MARKUP, FORMULA, True)
    assert first["evidence"] == [
        {"document": "a.txt", "text": "😀 Kari, Oslo", "head_span": [2, 6], "tail_span": [8, 12]}
    ]
    assert (second["head"], second["accepted"]) == ("h0", False)


def test_typing_decides_nothing_and_tab_reaches_the_buttons(show):
    page = show(numbered(3))
    press(page, ["j", "/", *"name2 kari", "Enter", "e"])
    assert states(page) == [""]
    expect(page.locator(".why")).to_be_visible()
    press(page, [*["Tab"] * 5, "Enter"])
    assert states(page) == ["reject"]
    press(page, ["Enter"])
    page.uncheck("#shortcuts")
    press(page, "ja")
    assert states(page) == [""]


def test_the_queue_offers_undecided_facts_of_both_lists_by_priority(show):
    def named(name, **fields):
        return fact(head=name, head_name=name, **fields)

    facts = [named("D"), named("B", priority=2e-7), named("C", relation="r10")]
    page = show(facts, [named("A", priority=3e-7)], support={"r00": 500, "r10": 5})
    page.click("a[href='#queue']")
    names = page.locator("#list h3 a:first-child")
    expect(names).to_have_text(list("ABCD"))
    press(page, "jar")
    expect(names).to_have_text(list("CD"))
    press(page, "u")
    expect(page.locator(":focus h3")).to_contain_text("B")
    page.locator("#list [value=accept]").first.dblclick()
    expect(names).to_have_text(list("CD"))
    page.select_option("[name=status]", "accept")
    expect(names).to_have_text(list("AB"))


def test_two_tabs_keep_each_others_decisions(show):
    page = show(numbered(2))
    with page.context.new_page() as other:
        other.goto(page.url)
        press(page, "ja")
        press(other, "jjr")
        for each in (page, other):
            expect(each.locator("#tally")).to_have_text("1 accepted, 1 rejected")
    page.reload()
    assert states(page) == ["accept", "reject"]


def test_a_saved_file_loads_whole_or_not_at_all_and_can_come_with_the_page(show, tmp_path):
    page, file = show(numbered(2)), tmp_path / "decisions.jsonl"
    press(page, "jar")
    decisions = saved(page, file)
    (tmp_path / "cut.jsonl").write_bytes(file.read_bytes()[:-9])

    show(numbered(2), name="other.html")
    page.set_input_files("#file", tmp_path / "cut.jsonl")
    expect(page.locator("#news")).to_contain_text("Nothing was loaded from cut.jsonl: line 2")
    assert states(page) == ["", ""]
    page.set_input_files("#file", file)
    expect(page.locator("#news")).to_contain_text("Loaded 2 decisions")
    page.reload()
    assert states(page) == ["accept", "reject"]

    show(numbered(2), name="third.html", decisions=decisions)
    assert saved(page, tmp_path / "again.jsonl") == decisions
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#forget")
    page.reload()
    assert states(page) == ["", ""]


def test_full_storage_is_reported_and_the_decisions_can_still_be_saved(show, browser, tmp_path):
    with browser.new_context() as context:
        page = show(numbered(2), page=context.new_page())
        expect(page.get_by_role("alert")).to_be_hidden()
        page.evaluate("""() => {
          for (let size = 2 ** 23, key = 0; size >= 1; ) {
            try { localStorage.setItem(key++, "x".repeat(size)); } catch { size /= 2; }
          }
        }""")
        press(page, "ja")
        expect(page.get_by_role("alert")).to_contain_text("could not store")
        assert saved(page, tmp_path / "decisions.jsonl")["head"].to_pylist() == ["h0"]


def written(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def colleagues(tmp_path):
    signed = {"decision": "reject", "reviewer": "Bo", "decided_at": "2099-01-01T10:00:00Z"}
    return written(tmp_path / "bo.jsonl", *(each | signed for each in numbered(2)))


@pytest.mark.parametrize("way", ["rerun", "load"])
def test_a_colleagues_opposite_decision_is_a_conflict_until_it_is_settled(show, tmp_path, way):
    page, file = show(numbered(2)), colleagues(tmp_path)
    press(page, "jar")
    page.fill("#reviewer", "Ann")
    page.press("#reviewer", "Tab")
    if way == "rerun":
        show([], decisions=read_feedback(file))  # which lists no rejected fact
    else:
        page.set_input_files("#file", file)
    expect(page.locator("#tally")).to_have_text("0 accepted, 1 rejected, 1 in conflict")
    expect(page.locator("#conflicts li p")).to_contain_text(["Accepted by Ann", "Rejected by Bo"])
    disputed = saved(page, tmp_path / "both.jsonl").to_pylist()[0]
    assert (disputed["reviewer"], disputed["rivals"][0]["reviewer"]) == ("Bo", "Ann")

    page.click("#conflicts [value=accept]")
    page.reload()
    page.set_input_files("#file", file)
    expect(page.locator("#news")).to_contain_text("1 already overruled")
    expect(page.locator("#conflicts")).to_be_hidden()
    saved(page, tmp_path / "ann.jsonl")
    settled = read_feedback([tmp_path / "ann.jsonl", file]).to_pydict()
    assert (settled["accepted"], settled["rivals"]) == ([True, False], [[], []])


def test_decisions_that_release_0_4_stored_still_load(show, tmp_path):
    facts = numbered(3)
    page = show(facts)
    store = """([{ head, relation, tail }, record]) => localStorage.setItem(
      `tailrex ${location.pathname} ${JSON.stringify([head, relation, tail])}`, JSON.stringify(record))"""
    for each, record in zip(facts, [facts[0] | {"decision": "accept"}, None, None], strict=True):
        page.evaluate(store, [each, record])
    newer = {"decision": "reject", "decided_at": "2027-01-01"}
    file = written(tmp_path / "old.jsonl", facts[1] | {"decision": "reject"}, facts[2] | newer)
    assert states(show(facts, decisions=read_feedback(file))) == ["accept", "", "reject"]


def test_an_exported_table_loads_once_it_is_filled_in(show, tmp_path):
    facts = [fact('Kari, "of"\nOslo; ok', head=FORMULA), fact(head="007"), fact(head="blank")]
    tailrex.export(table(facts), file := tmp_path / "facts.csv")
    file.write_bytes(file.read_bytes().replace(b"0.8,,", b"0.8,Yes,", 1).replace(b"0.8,,", b"0.8,0,", 1))
    page = show(facts)
    page.set_input_files("#file", file)
    expect(page.locator("#news")).to_have_text("Loaded 2 decisions, 1 more left blank.")
    assert states(page) == ["accept", "reject", ""]
    file.write_text("Mine\nSubject;Predicate;Object;Verdict\nblank;r00;e2;maybe\n")
    page.set_input_files("#file", file)
    expect(page.locator("#news")).to_contain_text('row 3 has "maybe" for decision')


def test_accepting_a_suggestion_does_not_vouch_for_its_text(show, tmp_path):
    page = show([], numbered(2))
    page.click("a[href='#suggested']")
    expect(page.locator("#list > li")).to_have_count(2)
    press(page, "jaa")
    page.locator("#list").get_by_label("The text states it").last.check()
    assert lessons(saved(page, tmp_path / "decisions.jsonl"))["head"].to_pylist() == ["h1"]


def test_a_correction_rejects_one_fact_and_accepts_another(show, tmp_path):
    facts = [fact("😀 Kari, Oslo and Bodø", ((2, 6), (8, 12))), fact(tail="e3", tail_name="Bodø", relation="r10")]
    page = show(facts)
    press(page, "jc")
    expect(page.locator("#correct")).to_be_disabled()
    page.select_option("dialog select", "r10")
    page.click("#swap")
    page.fill("dialog [name=head]", "bodø")
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator(".decided").first).to_contain_text("Corrected to: Bodø, r10, Kari")
    old, new = saved(page, tmp_path / "decisions.jsonl").to_pylist()
    assert (old["accepted"], old["corrected_to"]) == (False, {"head": "e3", "relation": "r10", "tail": "e1"})
    assert (new["accepted"], new["stated"], new["head"]) == (True, True, "e3")
    assert [new["evidence"][0][name] for name in ("head_span", "tail_span")] == [[17, 21], [2, 6]]
    page.click("#list [value=accept]")
    expect(page.locator("#tally")).to_have_text("1 accepted, 0 rejected")


def test_all_the_undecided_facts_of_a_filter_are_decided_with_one_undo(show, tmp_path):
    page = show([*numbered(30), fact(relation="r10")])
    press(page, "jr")
    page.select_option("#filters [name=relation]", "r00")
    page.click("#bulk [value=accept]")
    expect(page.locator("#tally")).to_have_text("29 accepted, 1 rejected")
    assert all(saved(page, tmp_path / "decisions.jsonl")["evidence"].to_pylist())
    press(page, "u")
    expect(page.locator("#tally")).to_have_text("0 accepted, 1 rejected")


def test_a_fact_off_the_screen_is_not_decided_and_a_reload_keeps_the_place(show):
    page = show(numbered(60))
    page.fill("[name=score]", "0.55")
    page.click("#next")
    for key in ("a", " "):
        page.locator("#list [value=accept]").first.focus()
        page.evaluate("scrollTo(0, 1500)")
        press(page, [key])
        assert set(states(page)) == {""}
    place = page.inner_text(":focus h3"), page.evaluate("scrollY")
    page.reload()
    assert (page.inner_text(":focus h3"), page.evaluate("scrollY")) == place
    assert page.inner_text("#count") == "26 to 50 of 55 facts"


def test_on_a_phone_undo_and_the_tally_stay_in_reach(show, browser):
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        page = show(numbered(20), page=context.new_page())
        page.locator("#list [value=accept]").nth(10).click()
        for part in ("#undo", "#tally"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_spot_check_says_how_much_of_the_list_is_right(show):
    page = show(numbered(200))
    page.click("a[href='#sample']")
    expect(page.locator("#count")).to_contain_text("of 50 facts")
    press(page, "jaaaaaaaarr")
    expect(page.locator("#checked")).to_contain_text("accepted 8 of 10 facts. So 49% to 94%")
