"""Documents from text whose mentions stand in square brackets, with a sentence a line."""

import re

from tailrex.data.documents import Document, Entity, Mention


def document(marked, id="a", types=None):
    text, sentences, names, mentions = "", [], {}, []
    for line in marked.split("\n"):
        start = len(text)
        for piece, is_name in zip(pieces := re.split(r"[\[\]]", line), [False, True] * len(pieces), strict=False):
            if is_name:
                mentions.append(Mention(names.setdefault(piece, len(names)), len(text), len(text) + len(piece)))
            text += piece
        sentences.append((start, len(text)))
        text += " "
    entities = [Entity(name, name, (types or {}).get(name, ())) for name in names]
    return Document(id, text, sentences, entities, mentions)


def stated(reader, given, min_score=0.5):
    names = [entity.id for entity in given.entities]
    return {
        (names[fact.head], reader.relations[fact.relation].id, names[fact.tail]): fact
        for fact in next(reader.read([given], min_score))
    }
