"""Inputs and outputs on a local S3-compatible server."""

import gzip
import json

import pytest
from moto.server import ThreadedMotoServer

import tailrex
from tailrex.cli import build_app
from tailrex.formats.documents import corpus_files
from tailrex.formats.feedback import read_feedback
from tailrex.formats.graph import read_graph
from tailrex.formats.vectors import read_vectors
from tailrex.urls import locate
from tests.tiny import TINY


@pytest.fixture(scope="module")
def url(world):
    """The URL of a key in a bucket that holds the world's files."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        server.start()
        options = f"endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}&scheme=http&region=us-east-1"

        def url(key):
            return f"s3://dummy:secret@bucket/{key}?{options}"

        locate(url("") + "&allow_bucket_creation=true").system.create_dir("bucket")
        for path in (world.kg, world.entities):
            locate(url(path.name)).upload(path)
        lines = world.corpus.read_bytes().splitlines(keepends=True)[::6]
        for key, content in parts_of(lines).items():
            put(url(f"text/{key}"), content)
        yield url
        server.stop()


def parts_of(lines):
    return {
        "a é%20.jsonl": b"".join(lines[::2]),
        "b/c.jsonl.gz": gzip.compress(b"".join(lines[1::2])),
        ".x.txt": b"Hi.",
    }


def put(url, content):
    with (place := locate(url)).system.open_output_stream(place.key, compression=None) as stream:
        stream.write(content)


def get(url):
    with locate(url).open() as stream:
        return stream.read()


def test_commands_give_the_same_files_in_a_store(url, world, tmp_path, capsys):
    (tmp_path / "text" / "b").mkdir(parents=True)
    for name, content in parts_of(world.corpus.read_bytes().splitlines(keepends=True)[::6]).items():
        (tmp_path / "text" / name).write_bytes(content)
    options = {"preset": "fast", "settings": TINY, "epochs": 2}
    tailrex.run(world.kg, tmp_path / "text", tmp_path, entities=world.entities, **options)
    tailrex.run(url("kg.tsv"), url("text"), url("run"), entities=url("entities.tsv"), **options)
    for name in ("facts.jsonl", "suggested.jsonl", "model/weights.safetensors"):
        assert get(url(f"run/{name}")) == (tmp_path / name).read_bytes()

    local = tailrex.extract(tmp_path / "model", tmp_path / "text", min_score=0).supported.to_pylist()
    arguments = [url("run/model"), "--corpus", url("text/"), "--out", url("new.jsonl.gz"), "--min-score", "0"]
    build_app()(["extract", *arguments], standalone_mode=False)
    assert local and [json.loads(line) for line in gzip.decompress(get(url("new.jsonl.gz"))).splitlines()] == local
    build_app()(["export", url("run"), "--out", url("facts.parquet")], standalone_mode=False)
    assert get(url("facts.parquet")).startswith(b"PAR1")
    put(url("facts.parquet"), b"mine")
    with pytest.raises(tailrex.InputError, match=r"^s3://bucket/facts\.parquet: tailrex did not write"):
        tailrex.export(url("run"), url("facts.parquet"))
    printed = capsys.readouterr().out
    assert "s3://bucket/new.jsonl.gz" in printed and "secret" not in printed


def test_our_objects_are_replaced_and_others_are_not(url):
    arguments = url("kg.tsv"), url("text"), url("text/aligned"), url("entities.tsv")
    assert tailrex.align(*arguments).summary == tailrex.align(*arguments).summary
    put(url("text/aligned/train.jsonl"), b"mine")
    with pytest.raises(tailrex.InputError, match=r"^s3://bucket/text/aligned/train\.jsonl: tailrex did not write"):
        tailrex.align(*arguments)
    assert get(url("text/aligned/train.jsonl")) == b"mine"


def test_patterns(url):
    assert list(corpus_files(url("text/*.jsonl"))) == ["a é%20.jsonl"]
    assert list(corpus_files(url("text/**/*.gz"))) == list(corpus_files(url("text/b*"))) == ["b/c.jsonl.gz"]


def test_mistakes_name_the_object_and_no_password(url, tmp_path):
    put(url("empty.tsv"), b"head\trelation\ttail\n")
    for call, message in (
        (lambda: tailrex.align(url("absent.tsv"), url("text"), tmp_path), "absent.tsv: there is no such file"),
        (lambda: tailrex.align(url("kg.tsv"), url("absent"), tmp_path), "absent: found no file"),
        (lambda: tailrex.extract(url("absent"), url("text")), "absent: found no file"),
        (lambda: tailrex.extract("model", url("kg.tsv"), url("kg.tsv")), "kg.tsv: the output would replace"),
        (lambda: tailrex.train("train.jsonl", url("model")), "model: a model is saved to a local folder"),
        (lambda: tailrex.train("train.jsonl", kg=url("empty.tsv")), "empty.tsv: "),
        (lambda: locate(url("a") + "&typo=1"), "a: this URL cannot be used"),
    ):
        with pytest.raises(tailrex.InputError, match=f"^s3://bucket/{message}") as caught:
            call()
        assert "secret" not in str(caught.value)


def test_logs_name_the_object_and_no_password(url, caplog):
    for key, content in {"few.tsv": b"id\tname\nx\tX\n", "none.jsonl": b"", "words.txt": b"the 0.1 0.2\n"}.items():
        put(url(key), content)
    with caplog.at_level("INFO", "tailrex"):
        read_graph(url("kg.tsv"), url("few.tsv"))
        read_feedback(url("none.jsonl"))
        read_vectors(url("words.txt"))
    logged = [record.getMessage() for record in caplog.records if record.name == "tailrex"]
    assert {line.split(": ")[0] for line in logged} == {
        f"s3://bucket/{key}" for key in ("kg.tsv", "few.tsv", "none.jsonl", "words.txt")
    }
