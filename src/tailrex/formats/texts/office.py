"""Word, PowerPoint and OpenDocument files, as they read with every tracked change accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from tailrex.errors import InputError
from tailrex.formats.source import Source
from tailrex.formats.texts.article import SUPERSCRIPTS, Article, Block, outlined

SUFFIXES = (".docx", ".pptx", ".odt", ".odp")

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# A fallback repeats a text box for older programs.
_NOT_SHOWN = "ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback']"
_SPELLED = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_FURNITURE = ("FOOTER", "HEADER", "DATE", "SLIDE_NUMBER")
_OPEN_ASIDES = ("text:note", "office:annotation", "office:annotation-end", "draw:frame", "draw:custom-shape", "draw:g")
_OPEN_PARAGRAPHS = """descendant::*[self::text:p or self::text:h][not(
    ancestor::text:tracked-changes or ancestor::office:annotation or ancestor::text:table-of-content
    or ancestor::*[@presentation:class = 'footer' or @presentation:class = 'header'
        or @presentation:class = 'date-time' or @presentation:class = 'page-number']
)]"""


def read_office(source: Source) -> Article:
    data = io.BytesIO(source.read())
    try:
        members = {member.filename: member.file_size for member in zipfile.ZipFile(data).infolist()}
        source.check_size(sum(members.values()))
        folders = {name.partition("/")[0] for name in members}
        for sign, read in (("word", _word), ("ppt", _powerpoint), ("content.xml", _open_document)):
            if sign in folders:
                return read(source, data)
    except InputError:
        raise
    except Exception as error:  # on a damaged file the libraries raise built-in errors of many kinds
        remedy = "Save it again as .docx, .pptx or .odt, without a password."
        raise source.error(f"this document is damaged, locked or of an old kind ({error})", remedy) from None
    raise source.error("this archive is no document", "Unpack it, and give its folder.")


def _word(source: Source, data: io.BytesIO) -> Article:
    docx = source.library("docx", "documents")
    document = docx.Document(data)
    headings = {style.get(f"{_WORD}styleId") for style in document.styles.element if _is_heading(style)}

    def blocks(root: Any) -> Iterator[Block]:
        for paragraph in root.iter(f"{_WORD}p"):
            if not paragraph.xpath(
                f"{_NOT_SHOWN} or ancestor::w:sdt/w:sdtPr//w:docPartGallery[@w:val = 'Table of Contents']"
            ):
                text = _word_text(paragraph)
                is_heading = paragraph.style in headings or paragraph.xpath("w:pPr/w:outlineLvl[@w:val < 9]")
                yield Block(text, text if is_heading and text.strip() else None)

    found = list(blocks(document.element))
    for relation in document.part.rels.values():
        if (kind := relation.reltype.rpartition("/")[2]) in ("footnotes", "endnotes"):
            found += [Block("", kind.title()), *blocks(docx.oxml.parse_xml(relation.target_part.blob))]
    return outlined(found, title=_title(document))


def _is_heading(style: Any) -> bool:
    """Styles are named in the user's language, but a heading's has a level, or is based on one that has."""
    for _ in range(10):
        if style is None or style.tag != f"{_WORD}style":
            break
        if levels := style.xpath("w:pPr/w:outlineLvl/@w:val"):
            return levels != ["9"]
        if re.fullmatch(r"[Hh]eading \d", style.name_val or ""):
            return True
        style = style.base_style
    return False


def _word_text(paragraph: Any) -> str:
    """The library's own `text` lacks the runs inside insertions, fields and content controls."""
    parts = []
    for run in paragraph.iter(f"{_WORD}r"):
        owner = next(run.iterancestors(f"{_WORD}p", f"{_WORD}del", f"{_WORD}moveFrom"))
        style = run.rPr
        if owner is paragraph and not (style is not None and style.vanish is not None and style.vanish.val):
            names = ((child, str(child.tag).removeprefix(_WORD)) for child in run)
            text = "".join((child.text or "") if name == "t" else _SPELLED.get(name, "") for child, name in names)
            parts.append(text.translate(SUPERSCRIPTS) if style is not None and style.superscript else text)
    return "".join(parts)


def _title(document: Any) -> str:
    """For a file without properties, the libraries make up a title."""
    title = document.core_properties.title
    return "" if title in ("Word Document", "PowerPoint Presentation") else title


def _powerpoint(source: Source, data: io.BytesIO) -> Article:
    presentation, blocks = source.library("pptx", "documents").Presentation(data), []
    for page, slide in enumerate(presentation.slides, 1):
        title = slide.shapes.title
        heading = title.text_frame.text.replace("\v", " ") if title is not None and title.has_text_frame else ""
        frames = list(_text_frames(shape for shape in slide.shapes if not (heading and shape == title)))
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame is not None:
            frames.append(slide.notes_slide.notes_text_frame)
        blocks.append(Block(heading, heading, page))
        blocks += [Block(each.text.replace("\v", "\n"), page=page) for frame in frames for each in frame.paragraphs]
    return outlined(blocks, title=_title(presentation))


def _text_frames(shapes: Any) -> Iterator[Any]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _text_frames(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield from (cell.text_frame for cell in shape.table.iter_cells() if not cell.is_spanned)
        elif shape.has_text_frame and not (shape.is_placeholder and shape.placeholder_format.type.name in _FURNITURE):
            yield shape.text_frame


def _open_document(source: Source, data: io.BytesIO) -> Article:
    data.seek(0)
    document = source.library("odfdo", "documents").Document(data)
    body, blocks = document.body, []
    slides: list[tuple[int | None, Any]] = list(enumerate(body.get_elements("draw:page"), 1))
    for page, part in slides or [(None, body)]:
        blocks.append(Block("", ""))
        for paragraph in part.get_elements(_OPEN_PARAGRAPHS):
            text = _open_text(paragraph)
            is_title = page and paragraph.get_elements("ancestor::draw:frame[@presentation:class = 'title']")
            blocks.append(Block(text, text if text.strip() and (is_title or paragraph.tag == "text:h") else None, page))
    return outlined(blocks, title=document.meta.title if "meta.xml" in document.parts else "")


def _open_text(element: Any) -> str:
    """Without the notes and frames that are anchored in it, whose paragraphs come by themselves."""
    if element.tag in ("text:s", "text:tab", "text:line-break"):
        return "\n" if element.tag == "text:line-break" else " "
    parts = [re.sub(r"[ \t\r\n]+", " ", element.text or "")]
    for child in element.children:
        parts += ["" if child.tag in _OPEN_ASIDES else _open_text(child), re.sub(r"[ \t\r\n]+", " ", child.tail or "")]
    return "".join(parts)
