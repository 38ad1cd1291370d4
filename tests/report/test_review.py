from playwright.sync_api import expect

from tailrex.formats.feedback import read_feedback
from tests.report.samples import FORMULA, MARKUP, fact, numbered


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
    press(page, ["Tab", "Tab", "Tab", "Enter"])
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
    names = page.locator("#list h3 bdi:first-child")
    expect(names).to_have_text(list("ABCD"))
    press(page, "jar")
    expect(names).to_have_text(list("CD"))
    press(page, "u")
    expect(page.locator(":focus h3")).to_contain_text("B")
    page.locator("button[value=accept]").first.dblclick()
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
