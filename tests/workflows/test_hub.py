"""Loading by name, from a stand-in for the Hugging Face Hub on this machine."""

import hashlib
import shutil
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import flask
import pytest
from huggingface_hub import constants
from werkzeug.serving import make_server

import tailrex

COMMIT = "a" * 40


@pytest.fixture
def hub(saved, tmp_path, monkeypatch):
    files = {path.name: path.read_bytes() for path in saved.iterdir()} | {"model.pkl": b"?", "old/config.json": b"{}"}
    app, asked = flask.Flask("hub"), []
    app.before_request(lambda: asked.append(flask.request.path))

    @app.get("/api/models/acme/<name>/revision/<revision>")
    def describe(name, revision):
        return (
            {"id": f"acme/{name}", "sha": COMMIT} if name != "absent" else ("", 404, {"X-Error-Code": "RepoNotFound"})
        )

    @app.get("/api/models/acme/<name>/tree/<revision>")
    def tree(name, revision):
        return [{"type": "file", "path": path, "size": len(data), "oid": digest(path)} for path, data in files.items()]

    @app.get("/acme/<name>/resolve/<revision>/<path:path>")
    def download(name, revision, path):
        return files[path], {"X-Repo-Commit": COMMIT, "ETag": digest(path)}

    def digest(path):
        return hashlib.sha1(files[path]).hexdigest()

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10)  # a huge one from the environment overflows a socket's
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.chdir(tmp_path)
    yield SimpleNamespace(asked=asked, files=files)
    server.shutdown()


def test_only_the_models_files_are_fetched_and_they_then_load_offline(hub, saved, materials, monkeypatch):
    expected = tailrex.load(saved).predict(materials.valid)
    assert tailrex.load("acme/facts@v1").predict(materials.valid) == expected
    assert "/api/models/acme/facts/revision/v1" in hub.asked
    fetched = {path.partition(f"/resolve/{COMMIT}/")[2] for path in hub.asked} - {""}
    assert fetched == {path.name for path in saved.iterdir()} - {"README.md"}
    hub.asked.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert tailrex.load("acme/facts@v1").predict(materials.valid) == expected
    assert not hub.asked


def test_a_local_folder_wins_unless_the_name_has_the_prefix(hub, saved):
    shutil.copytree(saved, "acme/facts")
    assert tailrex.load("acme/facts").relations
    assert not hub.asked
    assert tailrex.load("hf://acme/facts").relations
    assert hub.asked


@pytest.mark.parametrize("path", ["modle", "out/modle", "otu/model", "./a/b", "a/b/c", "a/b/", "../a", Path("a/b")])
def test_a_mistyped_path_is_not_sent(path, hub):
    Path("out").mkdir()
    with pytest.raises(tailrex.InputError, match="no such model folder"):
        tailrex.load(path)
    assert not hub.asked


def test_an_absent_or_foreign_model_is_named(hub):
    with pytest.raises(tailrex.InputError, match="no folder 'acme/absent', and the Hub gave no such model"):
        tailrex.load("acme/absent")
    hub.files["config.json"] = b'{"model_type": "bert"}'
    with pytest.raises(tailrex.InputError, match="not a tailrex model"):
        tailrex.load("acme/bert")


def test_the_missing_extra_is_named(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(tailrex.InputError, match=r"no folder 'acme/facts'.*tailrex\[hub\]"):
        tailrex.load("acme/facts")
