import zipfile

import docx
import odfdo
import pptx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tailrex.errors import InputError
from tests.formats.articles import articles, lines


def run(text, tag="t"):
    return f'<w:r><w:{tag} xml:space="preserve">{text}</w:{tag}></w:r>'


def test_word(tmp_path):
    document = docx.Document()
    document.core_properties.title = "Lives"
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_paragraph("Preface.")
    document.add_heading("Kari")
    box = f"<w:txbxContent><w:p>{run('In a box.')}</w:p></w:txbxContent>"
    for child in (
        run("She lives in "),
        f"<w:del>{run('Bergen', 'delText')}</w:del>",
        f"<w:moveFrom>{run('Bodø')}</w:moveFrom>",
        f"<w:ins>{run('Os')}</w:ins>",
        f"<w:sdt><w:sdtContent>{run('lo')}</w:sdtContent></w:sdt>",
        "<w:r><w:rPr><w:vertAlign w:val='superscript'/></w:rPr><w:t>1</w:t></w:r>",
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>",
        f"<w:r><mc:AlternateContent xmlns:mc='m'><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        "</mc:AlternateContent></w:r>",
    ):
        paragraph = document.add_paragraph() if "She" in child else document.paragraphs[-1]
        paragraph._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{child}</w:p>"))
    document.styles.add_style("Kapittel", 1).base_style = document.styles["Heading 2"]
    document.add_paragraph("Ola", "Kapittel")
    first, second = document.add_table(1, 2).rows[0].cells
    first.merge(second).text = "He bakes."
    notes = f"<w:footnotes {nsdecls('w')}><w:footnote><w:p>{run('Since 1990.')}</w:p></w:footnote></w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document.save(tmp_path / "no suffix")
    [article] = articles(tmp_path / "no suffix")
    assert article.fields == {"title": "Lives"}
    assert [(text, section) for text, _, section in lines(article)] == [
        ("Preface.", None),
        *((text, "Kari") for text in ("Kari", "She lives in Oslo¹", "In a box.")),
        *((text, "Ola") for text in ("Ola", "He bakes.")),
        ("Since 1990.", "Footnotes"),
    ]


def test_powerpoint(tmp_path):
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6))
    first.shapes.title.text, first.placeholders[1].text = "Kari", "Lives in Oslo\nWorks for Acme"
    first.notes_slide.notes_text_frame.text = "She told us so."
    second.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Ola bakes."
    second.shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text = "Bergen"
    second.shapes.add_connector(1, 0, 0, 9, 9)
    deck.save(tmp_path / "a.pptx")
    assert lines(*articles(tmp_path / "a.pptx")) == [
        *((text, 1, "Kari") for text in ("Kari", "Lives in Oslo", "Works for Acme", "She told us so.")),
        *((text, 2, None) for text in ("Ola bakes.", "Bergen")),
    ]


def open_document(path, kind, *elements):
    document = odfdo.Document(kind)
    document.body.clear()
    for element in elements:
        document.body.append(odfdo.Element.from_tag(element))
    document.save(path)
    return lines(*articles(path))


def test_open_document_text(tmp_path):
    assert open_document(
        tmp_path / "a.odt",
        "text",
        "<text:tracked-changes><text:deletion><text:p>Deleted.</text:p></text:deletion></text:tracked-changes>",
        "<text:h>Kari</text:h>",
        "<text:p>She<text:s/>lives in <text:a><text:span>Os</text:span>lo</text:a><text:note><text:note-citation>1"
        "</text:note-citation><text:note-body><text:p>Since 1990.</text:p></text:note-body></text:note>"
        "<office:annotation><text:p>Really?</text:p></office:annotation> now.</text:p>",
        "<text:list><text:list-item><text:p>An item</text:p></text:list-item></text:list>",
    ) == [(text, None, "Kari") for text in ("Kari", "She lives in Oslo now.", "Since 1990.", "An item")]


def test_open_document_slides(tmp_path):
    frame = "<draw:frame presentation:class='{}'><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>".format
    slides = frame("title", "Kari") + frame("footer", "Confidential"), frame("outline", "Ola bakes.")
    found = open_document(tmp_path / "a.odp", "presentation", *(f"<draw:page>{each}</draw:page>" for each in slides))
    assert found == [("Kari", 1, "Kari"), ("Ola bakes.", 2, None)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", b"PK\x03\x04 cut short", "damaged"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "of an old kind.*Save it again as .docx"),
        ("a.rtf", rb"{\rtf1 Kari}", "RTF"),
        ("a.zip", "a.txt", "archive is no document"),
        ("a.docx", "word/document.xml", "damaged"),
    ],
)
def test_faults(write, name, content, message):
    path = write(content, name)
    if isinstance(content, str):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(content, "Kari")
    with pytest.raises(InputError, match=message):
        articles(path)
