import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from tailrex.errors import InputError
from tailrex.formats.source import Source
from tailrex.formats.texts.pdf import read_pdf

LEFT = [
    "Kari Nordmann, who had never seen",
    "the sea, moved in that year to the capi-",
    "tal, where she was hired by Fjord",
]
RIGHT = ["Shipping. Her brother Ola stayed in", "Bergen, and in the end he founded a", "bakery there."]
BOTH = (
    "Kari Nordmann, who had never seen the sea, moved in that year to the capital, where she was hired by Fjord "
    "Shipping. Her brother Ola stayed in Bergen, and in the end he founded a bakery there."
)


def column(lines, x=50, y=150, size=10):
    return [(x, y + 1.2 * size * index, line, size) for index, line in enumerate(lines)]


@pytest.fixture
def typeset(tmp_path):
    """Read a PDF whose pages are lists of x, y from the top, text and size, drawn in that order."""

    def typeset(*pages, turned=False):
        with rc_context({"pdf.fonttype": 42}), PdfPages(tmp_path / "a.pdf", metadata={"Title": "Lives"}) as file:
            for page in pages:
                figure = Figure((600 / 72, 600 / 72))
                for x, y, text, size in page:
                    place = (y / 600, x / 600) if turned else (x / 600, 1 - y / 600)
                    figure.text(*place, text, size=size, rotation=90 * turned, rotation_mode="anchor")
                file.savefig(figure)
        source = Source(tmp_path / "a.pdf")
        return read_pdf(source), source.notes

    return typeset


@pytest.mark.parametrize("order", [lambda line: line[0], lambda line: line[1], lambda line: -line[0]])
@pytest.mark.parametrize("turned", [False, True])
def test_columns_are_read_in_turn_however_they_were_drawn(typeset, order, turned):
    title = "Two lives, told under a title that runs across both columns"
    page = [*sorted(column(LEFT) + column(RIGHT, 270), key=order), (50, 110, title, 14)]
    article, _ = typeset(page, turned=turned)
    assert (article.text, article.fields) == (f"{title}\n{BOTH}", {"title": "Lives"})


def test_a_last_column_of_one_word(typeset):
    assert typeset(column(LEFT + RIGHT[:2]) + column(["bakery."], 270))[0].text == BOTH.replace(" there.", ".")


def test_a_sentence_runs_past_footnotes_and_running_heads(typeset):
    def furniture(page):
        return [(50, 40, f"Annals of the North {page}", 10), (290, 570, str(page), 10)]

    note = "The archive has more on this."
    article, notes = typeset([*column(LEFT), (50, 480, note, 7), *furniture(1)], column(RIGHT) + furniture(2))
    assert article.text == f"{BOTH}\n{note}"
    assert [place[:2] for place in article.places] == [(0, 1), (BOTH.index("Shipping"), 2), (len(BOTH) + 1, 1)]
    assert notes == {"left out running heads and page numbers": (4, 1)}


def test_a_head_that_stands_once_is_kept_out_of_the_sentence(typeset):
    article, _ = typeset(column(LEFT), [(50, 40, "Annals of the North", 10), *column(RIGHT)])
    assert article.text == f"{BOTH}\nAnnals of the North"


def test_sentences_that_differ_by_a_number_are_no_running_heads(typeset):
    pages = [[(50, 60, f"Ship {number} sank near Oslo.", 10), (50, 300, "All were saved.", 10)] for number in (1, 2)]
    assert typeset(*pages)[0].text.count("sank near Oslo") == 2


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Nord-", "mann", "Nordmann"),
        ("NORD-", "MANN", "NORDMANN"),
        ("Rolls-", "Royce", "Rolls-Royce"),
        ("COVID-", "19", "COVID-19"),
        ("pre-", "and post-war", "pre- and post-war"),
        ("re-", "form", "re-form"),
        ("lithium-", "induced", "lithium-induced"),
        ("with-", "out", "without"),
    ],
)
def test_hyphens_at_the_end_of_a_line(typeset, first, second, expected):
    lines = ["They re-form it, with drug-induced care.", f"And then they went on to talk of {first}", f"{second} too."]
    assert typeset(column(lines))[0].text.endswith(f"talk of {expected} too.")


def test_a_document_that_breaks_no_words_keeps_its_hyphens(typeset):
    lines = [
        "A well-known and long-lived firm is well-",
        "known here, and it is said to be long-",
        "lived. Its fame is age-",
    ]
    assert typeset(column([*lines, "old."]))[0].text.endswith("long-lived. Its fame is age-old.")


def test_a_sentence_runs_past_a_caption(typeset):
    article, _ = typeset([*column(LEFT[:2]), (50, 300, "Figure 1. The sea.", 10)], column(LEFT[2:] + RIGHT))
    assert article.text == f"{BOTH}\nFigure 1. The sea."


def test_lists_and_tables_keep_their_rows(typeset):
    rows = ["Kari Nordmann lives in Oslo", "Ola Nordmann lives in Bodø", "Per Hansen lives in Bergen"]
    assert typeset(column(rows))[0].text == "\n".join(rows)
    table = column(["Kari", "Ola", "Per"]) + column(["Oslo", "Bodø", "Bergen"], 200)
    assert typeset(table)[0].text == "Kari Oslo\nOla Bodø\nPer Bergen"


def test_pages_without_text(typeset):
    assert typeset(column(RIGHT), [])[1] == {"pages without text, which may be scans": (1, 2)}
    with pytest.raises(InputError, match="OCR"):
        typeset([])
