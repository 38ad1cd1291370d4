"""`tailrex serve` as a process, and its page in a browser."""

import csv
import io
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

import tailrex
from tests.browser import browser  # noqa: F401
from tests.serving.births import FORMULA, MARKUP


@pytest.fixture(scope="module")
def address(births, tmp_path_factory):
    births.save(folder := tmp_path_factory.mktemp("served"))
    options = ["--port", "0", "--max-bytes", "2000", "--allow-host", "proxy.example"]
    command = [Path(sys.executable).with_name("tailrex"), "serve", folder, *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            first = server.stderr.readline()
            found = re.search(r"http://127\.0\.0\.1:\d+/", first)
            assert found, first
            yield found[0]
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]


def test_it_answers_loopback_names_and_those_allowed(address):
    hosts = ("localhost", "proxy.example", "other.example")
    answers = [httpx.get(address + "health", headers={"Host": host}, trust_env=False) for host in hosts]
    assert [answer.status_code for answer in answers] == [200, 200, 400]


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(tailrex.InputError, match="another --host"):
        tailrex.serve("model", port=taken.getsockname()[1])


def test_the_page_shows_names_and_sentences_as_text(address, browser):  # noqa: F811
    page, requested, faults = browser.new_page(), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(address)
    expect(page.locator("#names")).to_contain_text("Kari Ason")
    expect(page.locator("#status")).to_contain_text("stated, 0 of them new")  # of its own example

    def submit(text):
        page.get_by_label("Paste a paragraph").fill(text)
        page.keyboard.press("Control+Enter")
        return expect(page.locator("#status"))

    sentences = [f"{MARKUP} was born in {FORMULA}.", f"😀 <b>so</b> {MARKUP} was born in Towna."]
    submit("\n".join(sentences)).to_have_text("2 facts stated, 1 of them new.")
    assert sorted(page.locator("blockquote").all_text_contents()) == sentences
    assert page.locator("mark.head").all_text_contents() == [MARKUP, MARKUP]
    assert page.locator("li.known h3").text_content() == f"{MARKUP} <i>born</i> {FORMULA}"
    assert page.locator("#marked mark").all_text_contents() == [MARKUP, FORMULA, MARKUP, "Towna"]
    assert page.locator("img, i, b").count() == 0
    page.locator("#graph").get_by_role("button", name="Towna").press("Enter")
    assert page.locator("blockquote").all_text_contents() == sentences[1:]
    with page.expect_download() as download:
        page.click("#save-csv")
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert {row["tail_name"] for row in rows} == {f"'{FORMULA}", "Towna"}

    submit("Nobody went anywhere.").to_contain_text("No sentence names two entities")
    submit("x" * 2000).to_contain_text("more than 2,000 bytes")
    assert all(url.startswith(address) for url in requested)
    assert not faults
