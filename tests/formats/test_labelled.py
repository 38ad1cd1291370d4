import bz2
import gzip
import json
import lzma
from pathlib import Path

import pyarrow as pa
import pytest

from tailrex.data.tables import INSTANCES
from tailrex.errors import InputError
from tailrex.formats import source
from tailrex.formats.labelled import read_bags, read_instances, write_instances
from tests.formats.samples import DOCRED, FILES, RESIDE_PAIR, RESIDE_SENTENCE, TACRED, TEXT, marked, opennre

SHARED = Path(__file__).parents[3] / "shared" / "data"
SAVED = {
    "plain": lambda data: data,
    "windows": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n",
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FILES)
def test_every_format_is_recognised_from_its_content(write, name, saved):
    table = read_instances(write(SAVED[saved](FILES[name].encode()), "data"))
    assert table.schema == INSTANCES
    assert marked(table)[0] == ("Kåri", "New York", "lives_in")
    first = table.to_pylist()[0]
    assert (first["text"], first["head_name"], first["tail_name"]) == (TEXT, "Kåri", "New York")


@pytest.mark.parametrize("out", ["out.jsonl", "out.jsonl.xz", "out.parquet"])
@pytest.mark.parametrize("name", ["tacred", "docred"])
def test_types_document_and_syntax_survive_writing(write, tmp_path, name, out):
    table = read_instances(write(FILES[name]))
    for rows in (table, table[:0]):
        write_instances(rows, tmp_path / out)
        assert read_instances(tmp_path / out).equals(rows)


def test_frames_read_like_files(write):
    table = read_instances(write([opennre()]))
    for frame in (table, table.to_reader(), [opennre()], pa.Table.from_pylist([opennre()])):
        assert read_instances(frame).equals(table)
    columns = {"Sentence": [TEXT], "Head": ["Kåri"], "Tail": ["New York"], "Label": ["lives_in"]}
    assert marked(read_instances(columns)) == marked(table)
    with pytest.raises(InputError, match="not a table"):
        read_instances(3)


def test_parses_become_paths(write):
    for name in ("tacred", "reside"):
        assert read_instances(write(FILES[name]))["syntax"].to_pylist() == ["<nsubj lives >nmod"]


def test_tacred_rows_are_bags_of_their_own_with_plain_brackets(write):
    rows = [TACRED | {"id": id_, "token": ["He", "-LRB-", "-RRB-", "New", "York"]} for id_ in "ab"]
    bags = read_bags(write(json.dumps(rows)))
    assert (len(bags), bags.texts.to_pylist()) == (2, ["He ( ) New York"])


def test_reside_bags_keep_their_numbers(write):
    bags = [RESIDE_PAIR | {"sents": [RESIDE_SENTENCE], "rel": labels} for labels in ([0], [3, 4])]
    assert read_instances(write(bags))["relation"].to_pylist() == ["NA", "3", "4"]


def test_docred_counts_the_facts_across_sentences(write, caplog):
    assert marked(read_instances(write(FILES["docred"])))[1:] == [("New York", "Kåri", "NA")]
    assert "share no sentence: 1" in caplog.text
    unlabelled = write(json.dumps([DOCRED | {"labels": None}]))
    assert len(read_instances(unlabelled, labels=False)) == 2
    with pytest.raises(InputError, match="record 1: this row has no relation"):
        read_instances(unlabelled)


def test_semeval_keeps_inner_quotes_and_the_direction(write):
    lines = '1\t"A "big" <e1>dog</e1>s <e2>bark</e2>."\nCause(e2,e1)\nComment: x\n\n2\t"<e1>a</e1> <e2>b</e2>"\nOther\n'
    table = read_instances(write(lines))
    assert marked(table) == [("dog", "bark", "Cause(e2,e1)"), ("a", "b", "NA")]
    assert table["text"][0].as_py() == 'A "big" dogs bark.'
    assert len(read_instances(write('1\t"<e1>a</e1> <e2>b</e2>"\n2\t"<e1>c</e1> <e2>d</e2>"\n'), labels=False)) == 2


@pytest.mark.parametrize(
    ("text", "head", "tail", "starts"),
    [
        ("Leeds United play in Leeds", "Leeds United", "Leeds", (0, 21)),
        ("Oslo grew fast, and years later Kari was born in Oslo", "Kari", "Oslo", (32, 49)),
        ("Oslo: Kari likes Oslofjord", "likes", "Oslo", (11, 0)),
        ("İzmir has AxBy, a.b. and C++", "A.B.", "C++", (16, 25)),
        ("北京大学位于北京。", "北京大学", "北京", (0, 6)),
    ],
)
def test_names_without_offsets_take_the_closest_separate_mentions(text, head, tail, starts):
    [row] = read_instances([{"sentence": text, "head": head, "tail": tail}], labels=False).to_pylist()
    assert (row["head_start"], row["tail_start"]) == starts


def test_deepke_offsets_win_if_right_and_are_counted_if_wrong(write, caplog):
    rows = [f"Oslo grew and Kari loves Oslo,r,Kari,14,Oslo,{offset}" for offset in (0, 3)] + [
        "No names,r,Kari,0,Oslo,0"
    ]
    table = read_instances(write("\n".join(["sentence,relation,head,head_offset,tail,tail_offset", *rows])))
    assert table["tail_start"].to_pylist() == [0, 25]
    assert "searched for instead: 2 (first at line 3)" in caplog.text
    assert "lacks one of the two names: 1 (first at line 4)" in caplog.text


@pytest.mark.parametrize(
    ("pos", "message"),
    [
        ([0, 2], "0..2 of 'Åda Byron' marks 'Åd'; it would fit as token indices"),
        ([0, 8], "fit as an included end"),
        ([-1, 3], "outside"),
        ([3, 3], "empty"),
        ([5, 2], "reversed"),
        ([0, 99], "outside"),
    ],
)
def test_bad_spans_are_named_with_the_convention_that_fits(write, pos, message):
    row = opennre("Åda Byron joined Acme", (0, 9), (17, 21))
    row["h"]["pos"] = pos
    with pytest.raises(InputError, match=message) as caught:
        read_instances(write("\n" + json.dumps(row)))
    assert caught.value.line == 2


def test_byte_offsets_are_refused_though_most_rows_are_ascii(write):
    row = opennre("Åse ved Oslo by", (0, 3), (8, 12))
    row["h"]["pos"], row["t"]["pos"] = [0, 4], [9, 13]
    with pytest.raises(InputError, match=r"line 51: .*UTF-8 bytes"):
        read_instances(write([opennre("Ada ved Oslo by", (0, 3), (8, 12))] * 50 + [row]))


def test_lower_case_and_canonical_names_are_allowed(write, caplog):
    rows = [opennre(), opennre()]
    rows[0]["t"]["name"], rows[1]["t"]["name"] = "new_york", "NYC"
    assert read_instances(write(rows))["tail_name"].to_pylist() == ["new_york", "NYC"]
    assert "differ from the text they mark: 1 (first at line 2" in caplog.text
    rows[1] = opennre("Germans like Oslo", (0, 6), (13, 17))
    rows[1]["h"]["name"] = "Germans"  # alone it would fit as an included end
    assert len(read_instances(write([*rows, opennre(), opennre()]))) == 4


@pytest.mark.parametrize("negative", ["NA", "Na", "no_relation", "Other", "None"])
def test_spellings_of_no_relation(write, negative):
    assert read_bags(write([opennre(relation=negative), opennre(ids="ab")])).support == {"lives_in": 1}


def test_other_is_a_relation_beside_na(write):
    assert read_bags(write([opennre(relation="Other"), opennre(relation="NA", ids="ab")])).support == {"Other": 1}


def test_repeats_and_human_labels_make_one_bag(write):
    bags = read_bags(write([opennre(relation="a")] * 2 + [opennre(relation="x", anno_relation_list=["b", "c"])]))
    assert (bags.sizes.tolist(), bags.support) == ([1], {"a": 2, "b": 1, "c": 1})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (str(opennre()), "printed Python"),
        (json.dumps(opennre())[:-9], "not JSON"),
        ('{"text": "a b", "h": {"pos": [0, 1]}}', "t: field required"),
        (json.dumps(opennre(document="\ud800")), "unicode"),
        ("null", "expected an object"),
        (json.dumps(opennre(relation=None)), "no relation"),
        ('{"a": ' * 5000 + "1" + "}" * 5000, "nests too deeply"),
        (b'{"text": "\xe5"}', "not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_named_in_any_block(write, monkeypatch, line, message):
    monkeypatch.setattr(source, "BLOCK_BYTES", 500)
    good = FILES["opennre text"].encode() * 20
    with pytest.raises(InputError, match=message) as caught:
        read_instances(write(good + (line if isinstance(line, bytes) else line.encode()) + b"\n" + good))
    assert caught.value.line == 21


@pytest.mark.parametrize("content", ["", "\n\n", "[]", "sentence,relation,head,tail\n"])
def test_an_empty_file_has_the_usual_columns(write, content):
    assert read_instances(write(content)).equals(INSTANCES.empty_table())
    assert len(read_bags(write(content))) == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(FILES["gds"].encode(), mtime=0)[:-12], "cut short"),
        ("Just some prose.\n", "no known format"),
        (FILES["gds"].encode("utf-16"), "Save the file as UTF-8"),
        ("text ###END###\tr\ta\tb\tm.1\tm.2\n", "no row is left"),
    ],
)
def test_wrong_files_are_named_as_such(write, content, message):
    with pytest.raises(InputError, match=message):
        read_instances(write(content))


@pytest.mark.parametrize(("limit", "message"), [("MAX_LINE_BYTES", "line is longer"), ("MAX_FILE_BYTES", "holds more")])
def test_limits_stop_a_file_that_expands(write, monkeypatch, limit, message):
    monkeypatch.setattr(source, "BLOCK_BYTES", 100)
    monkeypatch.setattr(source, limit, 1000)
    with pytest.raises(InputError, match=message):
        read_instances(write(gzip.compress(FILES["opennre text"].encode() + b" " * 10_000)))


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the benchmark data")
def test_gds_has_its_published_counts():
    table = read_instances(SHARED / "gds" / "test.tsv.xz")
    assert (len(table), len(table.group_by(["head", "tail"]).aggregate([]))) == (5663, 3247)
