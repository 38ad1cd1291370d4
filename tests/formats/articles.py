from tailrex.formats.documents import read_documents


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
