"""The README and the pages under docs/, as Markdown tokens."""

from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
PAGES = [README, *sorted(CHECKOUT.glob("docs/*.md"))]


def tokens(page, *kinds):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ())) if token.type in kinds]


def links(page):
    return [token.attrGet("href") or token.attrGet("src") for token in tokens(page, "link_open", "image")]
