"""The README and docs/, parsed."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass
class Page:
    anchors: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    spans: list[str] = field(default_factory=list)
    """Inline code."""
    blocks: dict[str, str] = field(default_factory=dict)
    """By heading and language: `#tokens sh`, and `#tokens sh 2` for the next."""


def parse(markdown: str) -> Page:
    page, seen = Page(), Counter()

    def count(name: str) -> int:
        seen[name] += 1
        return seen[name]

    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    for at, token in enumerate(tokens):
        if token.type == "heading_open":  # GitHub's rule for anchors
            slug = re.sub(r"[^\w\- ]", "", tokens[at + 1].content.lower()).replace(" ", "-")
            page.anchors.append(f"{slug}-{repeat}" if (repeat := count(slug) - 1) else slug)
        elif token.type in ("fence", "code_block"):
            name = f"#{page.anchors[-1]} {token.info or 'text'}"
            page.blocks[name if (number := count(name)) == 1 else f"{name} {number}"] = token.content
        for child in token.children or ():
            if child.type == "code_inline":
                page.spans.append(child.content)
            elif child.type in ("link_open", "image"):
                page.links.append(child.attrs.get("href", child.attrs.get("src")))
    return page


PAGES = {
    path.relative_to(ROOT).as_posix(): parse(path.read_text(encoding="utf-8"))
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
BLOCKS = {name + place: text for name, page in PAGES.items() for place, text in page.blocks.items()}
