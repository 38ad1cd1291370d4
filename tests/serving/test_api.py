import asyncio
import json
import sys
import threading

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.specs.openapi.checks import negative_data_rejection, positive_data_acceptance

import tailrex
from tailrex.workflows.apart import BagsApart
from tailrex.workflows.serve import create_app

TEXT = "Kari Ason was born in Townb."
PAIR = {"text": TEXT, "h": {"pos": [0, 9]}, "t": {"pos": [22, 27]}}
JSON = {"Content-Type": "application/json"}


def talk(app, conversation):
    async def run():
        transport = httpx.ASGITransport(app, raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await asyncio.wait_for(conversation(client), 60)

    return asyncio.run(run())


def post(app, path, **options):
    return talk(app, lambda client: client.post(path, **options))


@pytest.fixture(scope="module")
def app(births):
    return create_app(births, max_bytes=4000, max_texts=3, max_pairs=12)


@pytest.fixture
def held(births, monkeypatch):
    """An app whose model stops at the text "wait" until the gate opens, and fails on a sentence with "Townc"."""
    app, gate = create_app(births, max_queue=6), threading.Event()
    candidates, facts = BagsApart.candidates, BagsApart.facts

    def slow(self, texts):
        assert texts != ["wait"] or gate.wait(60)
        return candidates(self, texts)

    def failing(self, inputs, min_score):
        assert not any("Townc" in str(bags.texts) for bags in inputs)
        return facts(self, inputs, min_score)

    monkeypatch.setattr(BagsApart, "candidates", slow)
    monkeypatch.setattr(BagsApart, "facts", failing)

    async def crowd(client, requests):
        sent = []
        for path, body in [("/extract", {"text": "wait"}), *requests]:
            sent.append(asyncio.create_task(client.post(path, json=body)))
            while not sent[-1].done() and (await client.get("/health")).json()["queued"] < len(sent):
                await asyncio.sleep(0.001)
        gate.set()
        return (await asyncio.gather(*sent))[1:], (await client.get("/health")).json()

    return lambda *requests: talk(app, lambda client: crowd(client, requests))


def test_inspecting_marks_the_entities_and_names_a_model_that_takes_no_relation(app):
    answer = post(app, "/inspect", json={"text": f"Yes. {TEXT}"}).json()
    assert {each["name"]: each["spans"] for each in answer["entities"]} == {"Kari Ason": [[5, 14]], "Townb": [[27, 32]]}
    assert len(answer["facts"]) == 1
    refusal = post(app, "/inspect", json={"text": TEXT, "relation": {"name": "lives in"}})
    assert refusal.status_code == 422 and "cannot take further relations" in refusal.text


def test_raw_text_gives_new_and_known_facts(app, births):
    answer = post(app, "/extract", json={"text": ["Kari Bson was born in Townb.", TEXT]}).json()
    known, new = sorted(answer["facts"], key=lambda fact: not fact["known"])
    assert (known["head"], known["known"], new["known"], answer["pairs"]) == ("Kari Bson", True, False, 4)
    [expected] = births.extract(TEXT).to_pylist()
    assert new["score"] == pytest.approx(expected["score"], abs=1e-5)
    assert new["evidence"] == [
        {
            "document": 1,
            "text": TEXT,
            "head_span": [0, 9],
            "tail_span": [22, 27],
            "start": 0,
            "score": new["text_score"],
        }
    ]
    assert not post(app, "/extract", json={"text": TEXT, "min_score": (1 + new["score"]) / 2}).json()["facts"]


def test_marked_pairs_are_read_like_a_file_and_skipped_rows_are_counted(app, births):
    tokens = {"token": ["Ann", "was", "born", "in", "Towna"], "h": {"pos": [0, 1]}, "t": {"pos": [4, 5]}}
    rows = [PAIR | {"relation": "ignored"}, {"text": TEXT, "h": {"name": "Zed"}, "t": {"name": "Townb"}}, tokens]
    answer = post(app, "/predict", json={"pairs": rows}).json()
    assert [row["score"] for row in answer["predictions"]] == pytest.approx(births.predict(rows)["score"].to_pylist())
    assert [row["head_is_new"] for row in answer["predictions"]] == [False, True]
    assert answer["notes"] == ["skipped rows whose sentence lacks one of the two names: 1 (first at row 2)"]


def test_a_string_is_never_a_path(app, tmp_path):
    (tmp_path / "pairs.jsonl").write_text(json.dumps(PAIR))
    path = str(tmp_path / "pairs.jsonl")
    assert post(app, "/extract", json={"text": path}).json()["pairs"] == 0
    assert [post(app, "/predict", json={"pairs": pairs}).status_code for pairs in (path, [path])] == [422, 422]


def test_concurrent_requests_share_a_call_but_not_their_bags(held):
    texts = [TEXT, "In 1950 Kari Ason was born in Townb.", TEXT]
    mistaken = ("/predict", {"pairs": [PAIR | {"t": {"pos": [22, 99]}}]})
    (*answers, refused), health = held(*(("/extract", {"text": text}) for text in texts), mistaken)
    evidence = [[s["text"] for fact in answer.json()["facts"] for s in fact["evidence"]] for answer in answers]
    assert evidence == [[text] for text in texts]
    assert refused.status_code == 422
    assert health["answered"] == 3 > health["model_calls"]
    assert health["queued"] == 0


def test_a_request_that_breaks_the_model_fails_alone(held):
    answers, _ = held(*(("/extract", {"text": f"Kari Ason was born in Town{letter}."}) for letter in "bcd"))
    assert [answer.status_code for answer in answers] == [200, 500, 200]
    assert [answer.json()["facts"][0]["tail"] for answer in answers[::2]] == ["Townb", "Townd"]


def test_a_full_queue_refuses_at_once(held):
    answers, _ = held(*[("/extract", {"text": TEXT})] * 6)
    assert [answer.status_code for answer in answers] == [200] * 5 + [503]
    assert answers[-1].headers["Retry-After"] == "1"


@pytest.mark.parametrize(
    ("path", "body", "status", "detail"),
    [
        ("/extract", {"text": "x" * 4000}, 413, "4,000 bytes"),
        ("/extract", {"text": [""] * 4}, 413, "3 texts"),
        ("/extract", {"text": "Kari Ason saw Towna, Townb, Townc and Townd."}, 413, "12 pairs"),
        ("/predict", {"pairs": [PAIR] * 13}, 413, "12 pairs"),
        ("/extract", {"texts": TEXT}, 422, "text: Field required"),
        ("/extract", {"text": "\ud800"}, 422, "text.0"),
        ("/extract", {"text": TEXT, "\ud800": 1}, 422, "unicode"),
        ("/extract", {"text": TEXT, "min_score": float("nan")}, 422, "min_score"),
        ("/predict", {"pairs": [PAIR | {"h": {"id": "\ud800", "pos": [0, 9]}}]}, 422, "pairs.0.h.id"),
        ("/predict", {"pairs": [PAIR, PAIR | {"t": {"pos": [22, 99]}}]}, 422, "row 2: the span 22..99"),
        ("/extract", TEXT, 422, "Send a JSON object"),
    ],
)
def test_a_refusal_names_its_cause(path, body, status, detail, app):
    answer = post(app, path, content=json.dumps(body), headers=JSON)
    assert answer.status_code == status
    assert detail in answer.json()["detail"]


def test_broken_json_is_refused_with_its_place(app):
    assert "not JSON at character 9" in post(app, "/extract", content='{"text": }', headers=JSON).json()["detail"]


@pytest.mark.parametrize("limit", ["MAX_PREDICTIONS", "MAX_NAME_BYTES"])
def test_too_large_an_answer_is_refused(limit, app, monkeypatch):
    monkeypatch.setattr(f"tailrex.server.app.{limit}", 1)
    assert "top_k" in post(app, "/predict", json={"pairs": [PAIR] * 2}).json()["detail"]


def test_an_endless_body_is_cut_off_at_the_limit(app):
    sent = []

    async def endless():
        while len(sent) < 100:
            sent.append(1000)
            yield b" " * 1000

    assert post(app, "/extract", content=endless(), headers=JSON).status_code == 413
    assert sum(sent) == 5000


def test_other_sites_cannot_use_it(app):
    statuses = {
        host: post(app, "/extract", json={"text": ""}, headers={"Host": host}).status_code
        for host in ("localhost:8000", "127.0.0.1", "[::1]:80", "other.example", "localhost.other.example")
    }
    assert list(statuses.values()) == [200, 200, 200, 400, 400]
    for headers in ({}, {"Content-Type": "text/plain"}):  # what a page may send anywhere
        assert post(app, "/extract", content='{"text": ""}', headers=headers).status_code == 422


@pytest.mark.parametrize("module", ["fastapi", "uvicorn"])
def test_the_missing_extra_is_named(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(tailrex.InputError, match=r"tailrex\[serve\]"):
        tailrex.serve("model", port=0)


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_it_keeps_to_its_openapi_description(mode, births):
    schema = schemathesis.openapi.from_asgi("/openapi.json", create_app(births, hosts=["*"]))
    operations = [schema[path]["POST"] for path in ("/extract", "/predict")]
    operations += [schema[path]["GET"] for path in ("/health", "/model") if mode.is_positive]
    for operation in operations:
        # No schema can say that a span lies in its text, and rows are read as leniently as a file's.
        lenient = [positive_data_acceptance, negative_data_rejection] if operation.path == "/predict" else []

        @given(case=operation.as_strategy(generation_mode=mode))
        @settings(max_examples=20, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
        def check(excluded, case):
            case.call_and_validate(excluded_checks=excluded)

        check(lenient)
