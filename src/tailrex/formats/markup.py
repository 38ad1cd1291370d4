"""The running text of Markdown, HTML and WikiExtractor files."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from tailrex.formats.grids import cell_text
from tailrex.formats.prose import join_lines
from tailrex.formats.source import Source
from tailrex.formats.texts.article import Article, Block, outlined

_HIDDEN = "head, script, style, noscript, template, nav, svg"
_BLOCKS = (
    "address, article, aside, blockquote, br, caption, dd, div, dt, figcaption, footer, h1, h2, h3, h4, h5, h6, "
    "header, hr, li, main, option, p, pre, section, td, th"
)
_BREAK = "\u2029"
_HEADING = "\ufdd0"
"""No character, so no page has it."""
_ABOUT_A_PAGE = {
    "url": 'link[rel="canonical"], meta[property="og:url"]',
    "date": 'meta[property="article:published_time"], meta[name="date"], meta[name="citation_publication_date"]',
}


def read_markdown(source: Source) -> Article:
    """Paragraphs, headings, list items and table cells, a line each, without code blocks or link addresses."""
    from markdown_it import MarkdownIt

    text = source.decode(source.read())
    front = match[0] if (match := re.match(r"--- *\n\w+:.*?\n--- *\n", text, re.DOTALL)) else ""
    fields = {name: value.strip().strip("\"'") for name, value in re.findall(r"(?m)^(\w+): +([^|>\s].*)", front)}
    spelled = {"softbreak": "\n", "hardbreak": "\n", "html_inline": "", "image": ""}
    blocks = []
    for before, token in pairwise(MarkdownIt().enable("table").parse(text[len(front) :])):
        if token.children:
            line = join_lines("".join(spelled.get(part.type, part.content) for part in token.children))
            blocks.append(Block(line, line if before.type == "heading_open" else None))
    return outlined(blocks)._replace(fields=fields)


def read_html(source: Source) -> Article:
    text = source.decode(source.read()).replace(_HEADING, "")
    page = source.library("selectolax.lexbor", "documents").LexborHTMLParser(text)
    about = {name: node.attributes for name, where in _ABOUT_A_PAGE.items() if (node := page.css_first(where))}
    fields = {name: given.get("href") or given.get("content") for name, given in about.items()}
    title = " ".join(node.text().split()) if (node := page.css_first("head > title")) else ""
    page.strip_tags(_HIDDEN.split(", "))
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK + _HEADING * bool(re.fullmatch(r"h\d", node.tag)))
        node.insert_after(_BREAK)
    blocks = []
    for block in page.text().split(_BREAK):
        lines = "\n".join(map(str.strip, block.removeprefix(_HEADING).strip().split("\n")))
        line = " ".join(join_lines(lines).split())
        blocks.append(Block(line, line if block.startswith(_HEADING) else None))
    return outlined(blocks, title=title, **fields)


def wiki_articles(source: Source) -> Iterator[Article]:
    """Each `<doc>` that WikiExtractor wrote."""
    fields, lines = dict[str, str](), list[str]()

    def article() -> Article:
        return Article(html.unescape("".join(lines)).strip(), fields.pop("id", ""), fields)

    for line in source.lines():
        if line.startswith("<doc "):
            # It does not escape a quote in a title.
            fields = {name: html.unescape(value) for name, value in re.findall(r'(\w+)="(.*?)"(?= \w+="|>)', line)}
        elif line.startswith("</doc>"):
            yield article()
            fields, lines = {}, []
        else:
            lines.append(line)
    if "".join(lines).strip():
        yield article()


def from_wiki_json(article: Article) -> Article:
    """WikiExtractor escapes the text of its JSON lines as it does that of a `<doc>`. Other records stay as they are."""
    if article.mentions or "?curid=" not in str(article.fields.get("url")):
        return article
    title = html.unescape(cell_text(article.fields.get("title")))
    return article._replace(text=html.unescape(article.text), fields={**article.fields, "title": title})
