"""The manual's relative links resolve, and its index leads to every page."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
MANUAL = set(ROOT.glob("docs/**/*.md"))


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    """The file and the anchor of each relative link and image."""
    for token in tokens(page):
        for child in token.children or ():
            if target := child.attrs.get("href") or child.attrs.get("src"):
                url = urlsplit(target)
                if not url.scheme:
                    path = (page.parent / unquote(url.path)).resolve() if url.path else page
                    yield path, unquote(url.fragment)


def anchors(page):
    """As GitHub makes them from headings. A repeated one gets -1, -2 and so on."""
    seen = Counter()
    for opening, heading in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)} -> {path}#{anchor}"
        for page in sorted({*ROOT.glob("*.md"), *MANUAL})
        for path, anchor in links(page)
        if not path.exists() or (anchor and path.suffix == ".md" and anchor not in anchors(path))
    ]
    assert not broken, "\n".join(broken)


def test_the_index_links_to_every_page():
    index = ROOT / "docs/README.md"
    assert MANUAL - {path for path, _ in links(index)} == {index}
