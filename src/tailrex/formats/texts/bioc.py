"""BioC, as XML or as JSON, and as PubTator's service wraps it."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from tailrex.formats import records
from tailrex.formats.grids import cell_text
from tailrex.formats.source import Source
from tailrex.formats.texts.annotated import Annotation, Passage, annotated
from tailrex.formats.texts.article import Article

_XML = re.compile(rb"(<[?!][^>]*>\s*)*<collection[\s>].*<passage[\s>]", re.DOTALL)
_JSON = re.compile(rb'"passages"\s*:\s*\[\s*\{')
_ID_KEYS = ("identifier", "mesh", "concept_id", "ncbi gene", "ncbi taxonomy", "cui")
_FRONT_MATTER = {"journal": "journal", "year": "year", "article-id_doi": "doi", "article-id_pmid": "pmid"}
_LISTS = ("passage", "sentence", "annotation", "location", "relation")


def is_bioc(source: Source) -> bool:
    if records.is_json(source):
        return bool(_JSON.search(source.start)) and b'"infons"' in source.start and b'"offset"' in source.start
    return bool(_XML.match(source.start))


def read_bioc(source: Source) -> Iterator[Article]:
    documents = _json_documents(source) if records.is_json(source) else _xml_documents(source)
    for number, document in enumerate(documents, 1):
        source.unit = "document"
        try:
            article = _article(source, number, document)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            remedy = "Give each document passages, and each annotation a location with an offset and a length."
            raise source.error(f"this is not BioC ({error!r})", remedy, number) from None
        yield article


def _json_documents(source: Source) -> Iterator[Any]:
    for _, record in records.json_records(source):
        inner = record.get("documents", record.get("PubTator3")) if isinstance(record, dict) else None
        yield from inner if isinstance(inner, list) else [record]


def _xml_documents(source: Source) -> Iterator[dict[str, Any]]:
    with source.open() as stream:
        try:
            events = ElementTree.iterparse(stream, ("start", "end"))
            _, collection = next(events)
            for event, element in events:
                if (event, element.tag) == ("end", "document"):
                    yield _as_json(element)
                    collection.clear()
        except (ElementTree.ParseError, LookupError, RecursionError, ValueError) as error:
            raise source.error(f"this XML is damaged ({error})", "Mend it, or download it again.") from None


def _as_json(element: ElementTree.Element) -> dict[str, Any]:
    record: dict[str, Any] = {**element.attrib, "infons": {}}
    for child in element:
        if child.tag == "infon":
            record["infons"][child.get("key", "")] = child.text
        elif child.tag in _LISTS:
            record.setdefault(f"{child.tag}s", []).append(_as_json(child))
        else:
            record[child.tag] = child.text
    return record


def _article(source: Source, at: int, document: dict[str, Any]) -> Article:
    fields = {name: document.get(name) for name in ("date", "journal", "pmcid")} | _infons(document)
    passages, relations = list[Passage](), len(document.get("relations") or ())
    for given in document["passages"]:
        infons = _infons(given)
        section = cell_text(infons.get("section_type") or infons.get("type"))
        if not passages:
            fields |= {name: infons[key] for key, name in _FRONT_MATTER.items() if infons.get(key)}
            fields |= {"title": given.get("text")} if section.casefold() in ("title", "front") else {}
        for part in (given, *(() if given.get("text") else given.get("sentences") or ())):
            relations += len(part.get("relations") or ())
            marked = [part, *(part.get("sentences") or ())] if part.get("text") else [part]
            annotations = [found for each in marked for found in _annotations(source, at, each)]
            if part.get("text") or annotations:
                passages.append(Passage(int(part.get("offset") or 0), part.get("text") or "", section, annotations))
    if passages and (whole := list(_annotations(source, at, document))):
        passages[0] = passages[0]._replace(annotations=[*passages[0].annotations, *whole])
    source.note("ignored relations, since known facts come from --kg", at, relations)
    return annotated(source, at, cell_text(document.get("id") or document.get("pmid")), passages, fields)


def _annotations(source: Source, at: int, holder: dict[str, Any]) -> Iterator[Annotation]:
    for given in holder.get("annotations") or ():
        infons, locations = _infons(given), given.get("locations")
        if not locations:
            source.note("skipped annotations without a location", at)
        elif infons.get("compositerole") != "CompositeMention":  # each of its parts is annotated too
            # Of a mention in several pieces, the first stands for the whole.
            text = cell_text(given.get("text")) if len(locations) == 1 else ""
            entity = next((cell_text(infons[key]) for key in _ID_KEYS if infons.get(key)), "")
            offset, length = int(locations[0]["offset"]), int(locations[0]["length"])
            yield Annotation(offset, length, text, cell_text(infons.get("type")), entity)


def _infons(holder: dict[str, Any]) -> dict[str, Any]:
    return {key.casefold(): value for key, value in (holder.get("infons") or {}).items()}
