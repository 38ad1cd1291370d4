import gzip
import textwrap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tailrex.errors import InputError
from tailrex.formats import source
from tailrex.formats.documents import read_documents
from tailrex.formats.prose import join_lines
from tests.formats.articles import articles, lines, unwrap

PARAGRAPH = (
    "Kari Nordmann, who had never seen the sea, moved to Oslo in the spring of that year. She was met by Dr. Berg of "
    "the University of Bergen, and the two of them founded a company in New York. It failed."
)


def documents(path):
    return [(row["id"], row["text"]) for table in read_documents(path) for row in table.to_pylist()]


@pytest.mark.parametrize("width", [30, 52, 72, 105])
def test_wrapped_lines_keep_their_sentences(width):
    wrapped = textwrap.fill(PARAGRAPH, width)
    assert unwrap(f"Title\n\n{wrapped}\n\n{wrapped}\n") == f"Title\n\n{PARAGRAPH}\n\n{PARAGRAPH}"


def test_han_lines_join_without_a_space():
    text = "北京大学位于北京，是中国第一所国立综合性大学，创办于一八九八年。"
    assert unwrap(textwrap.fill(text, 10)) == text


@pytest.mark.parametrize(
    "text",
    [
        "Kari lives in Oslo.\nOla lives in Bergen.\nPer does not.",
        "Kari lives in Oslo\nOla lives in Bergen\nPer lives in Bodø",
        "Åse lives in Oslo\nOla lives in Bergen\nPer lives in Bodø",
        "kari lives in oslo .\nola lives in bergen .\nper does not .",
        f"Early life\n{PARAGRAPH}\nCareer\n{PARAGRAPH}",
        "北京大学位于北京。\n清华大学位于北京。",
    ],
)
def test_other_lines_keep_their_breaks(text):
    assert unwrap(text) == text


def test_a_long_file_is_cut_between_sentences(write, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 700)
    pieces = documents(write(whole := (textwrap.fill(PARAGRAPH, 60) + "\n\n") * 20))
    assert len(pieces) > 1
    assert "".join(text for _, text in pieces) == whole
    assert [line for _, text in pieces for line in unwrap(text).split("\n") if line] == [PARAGRAPH] * 20


def test_a_folder_of_every_kind(write, tmp_path, caplog):
    write("Plain.\n", "a.txt")
    write("---\ntitle: x\n---\n# Head\n\n**Kari** [lives](http://x) in\nOslo.\n\n```\ncode\n```\n- item\n", "b.md")
    write(gzip.compress(b'{"id": 7, "text": "One\\nTwo"}\n{"text": "Three"}\n'), "c.jsonl.gz")
    write('Title;Body\nT;"# One;\nTwo"\n', "d.csv")
    write("<html><style>x</style><h1>Head</h1><p>Ada &amp;\n <b>Bo</b>b<br>Next</p></html>", "e.html")
    pq.write_table(pa.table({"text": ["Columnar."]}), tmp_path / "f.parquet")
    write('<doc id="12" url="u" title="T">\nT\n\nA &amp; B.\n</doc>\n', "wiki/AA/wiki_00")
    write(b"\x89PNG\0", "logo.png")
    write(b"caf\xe9", "latin.txt")
    write("Hidden.", ".git/config")
    assert documents(tmp_path) == [
        ("a.txt", "Plain.\n"),
        ("b.md", "Head\nKari lives in Oslo.\nitem"),
        ("7", "One\nTwo"),
        ("c.jsonl.gz:2", "Three"),
        ("T", "# One;\nTwo"),
        ("e.html", "Head\nAda & Bob\nNext"),
        ("f.parquet:1", "Columnar."),
        ("12", "T\n\nA & B."),
    ]
    for said in ("logo.png", "latin.txt, line 1: this is not UTF-8", "skipped 2 of 9 files"):
        assert said in caplog.text
    assert [name for name, _ in documents(tmp_path / "[ab].*")] == ["a.txt", "b.md"]
    assert [name for name, _ in documents(tmp_path / "w*")] == ["12"]


def test_sections_and_fields_of_markup(write):
    page = '<html><head><title>Lives</title><link rel="canonical" href="https://a.example/"></head><p>Preface.'
    [html] = articles(write(page + "<h2><b>Kari</b></h2><p>She sails.", "a.html"))
    [markdown] = articles(
        write('---\ntitle: "Lives"\nurl: https://a.example/\n---\nPreface.\n## Kari\nShe sails.', "a.md")
    )
    for article in (html, markdown):
        assert article.fields == {"title": "Lives", "url": "https://a.example/"}
        assert lines(article) == [("Preface.", None, None), ("Kari", None, "Kari"), ("She sails.", None, "Kari")]


def test_only_wikiextractor_is_unescaped(write):
    fields = {"url": "https://en.wikipedia.org/wiki?curid=1", "title": "AT&amp;T"}
    wiki, other = articles(
        write([{"text": "AT&amp;T &lt;3", **fields}, {"text": "AT&amp;T", "url": "https://a.example"}])
    )
    assert (wiki.text, wiki.fields["title"], other.text) == ("AT&T <3", "AT&T", "AT&amp;T")
    [marked] = articles(write('<doc id="1" url="u" title=""Heroes" &amp; co">\nText.\n</doc>\n'))
    assert (marked.id, marked.fields) == ("1", {"url": "u", "title": '"Heroes" & co'})


def test_nothing_to_read(write, tmp_path):
    assert documents(write("")) == []
    with pytest.raises(InputError, match="found no file"):
        documents(tmp_path / "missing" / "*.txt")
    with pytest.raises(InputError, match="no column for text"):
        documents(write([{"words": "x"}], "corpus.jsonl"))
    with pytest.raises(InputError, match="damaged"):
        documents(write("%PDF-1.4 and no more", "broken.pdf"))


@pytest.mark.parametrize("word", ["ພາສາ", "မြန်မာ", "ខ្មែរ"])
def test_lines_of_any_script_without_spaces_join_without_one(word):
    assert join_lines(f"{word}\n{word}") == word + word
