"""The fenced blocks, links and anchors of a Markdown page, as GitHub reads them."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from textwrap import dedent

FENCED = re.compile(
    r"^(?:[ ]*<!-- example: (?P<marks>[^\n]*?) -->\n+)?"
    r"(?P<opening>[ ]*(?P<fence>`{3,}|~{3,}))(?P<language>[^\n`]*)\n"
    r"(?P<text>.*?)^[ ]*(?P=fence)[ ]*$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    line: int
    language: str
    text: str
    marks: dict[str, str]


def blocks(page):
    text = page.read_text(encoding="utf-8")
    assert "<!-- example:" not in prose(page), "a mark must stand directly above its block"
    assert not re.search(r"^\W*(```|~~~)", prose(page), re.MULTILINE), "a fence was not read"
    return [
        Block(
            line=text.count("\n", 0, found.start("opening")) + 1,
            language=found["language"].strip(),
            text=dedent(found["text"]),
            marks=dict(word.partition("=")[::2] for word in shlex.split(found["marks"] or "")),
        )
        for found in FENCED.finditer(text)
    ]


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def relative_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    forms = r"""\]\(([^)\s]+)[^)]*\)|\b(?:src|href)="([^"]+)"|^\[[^]^]+\]: +(\S+)"""
    targets = ("".join(found) for found in re.findall(forms, text, re.MULTILINE))
    return [target for target in targets if not re.match(r"[a-z]+:", target)]


def anchors(page):
    text = prose(page)
    found, seen = set(re.findall(r'<\w+ (?:id|name)="([^"]+)"', text)), Counter()
    for heading in re.findall(r"^#+ +(.*?) *$", text, re.MULTILINE):
        words = re.sub(r"\]\([^)]*\)|<[^>]+>", "", heading)
        slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
        found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
        seen[slug] += 1
    return found
