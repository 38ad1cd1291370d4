from tailrex.formats.documents import read_documents
from tailrex.formats.prose import join_lines, soft_breaks


def articles(path):
    found = []
    list(read_documents(path, mentions=True, key=lambda article: found.append(article) or ""))
    return found


def lines(article):
    """Each line with its page and section."""
    found, start = [], 0
    for line in article.text.split("\n"):
        found.append((line, *[(None, None), *(place[1:] for place in article.places if place.start <= start)][-1]))
        start += len(line) + 1
    return found


def unwrap(text):
    """With its hard-wrapped lines joined."""
    parts = [line.strip() for line in text.strip().split("\n")]
    soft = soft_breaks(parts)
    marked = "".join(part + ("\n" if index in soft else "\f") for index, part in enumerate(parts))
    return "\n".join(map(join_lines, marked.split("\f")[:-1]))
