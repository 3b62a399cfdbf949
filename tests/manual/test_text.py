"""The links, commands and flags that the manual names all exist."""

import posixpath
import re
from urllib.parse import unquote, urlsplit

import pytest
import typer

from tests.manual.pages import PAGES, ROOT, parse
from wakeline.cli.main import app

PROGRAM = typer.main.get_command(app)
TARGETS = set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
TOPICS = "sources configuration tools memory ranking architecture guarantees operations performance"


def target(name, link):
    path = unquote(urlsplit(link).path)
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), path)) if path else name


def broken_links(name, page):
    def resolves(link):
        to, anchor = target(name, link), unquote(urlsplit(link).fragment)
        return link and (ROOT / to).exists() and (not anchor or (to in PAGES and anchor in PAGES[to].anchors))

    return [link for link in page.links if not urlsplit(link).scheme and not resolves(link)]


def flags_of(command):
    return {"--help"} | {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}


def unknown_words(page):
    """In code, a command is `wakeline VERB …`, `VERB … --flag`, or a flag alone, which some command must have."""
    typed = [line for place, block in page.blocks.items() if " sh" in place for line in block.splitlines()]
    any_flag = flags_of(PROGRAM).union(*map(flags_of, PROGRAM.commands.values()))
    unknown = []
    for code in (part.strip() for line in page.spans + typed for part in re.split(r"&&| \| |\s# ", line)):
        first, second, *_ = *code.split(), "", ""
        flags = re.findall(r"(?<![\w-])--[a-z][\w-]*", code)
        verb = second if first == "wakeline" else first
        if verb in PROGRAM.commands:
            unknown += [f"{verb} {flag}" for flag in flags if flag not in flags_of(PROGRAM.commands[verb])]
        elif verb.startswith("--"):
            unknown += [flag for flag in flags if flag not in any_flag]
        elif (first == "wakeline" and verb.islower()) or (first == "make" and second not in {*TARGETS, ""}):
            unknown.append(f"{first} {second}")
    return unknown


@pytest.mark.parametrize("name", PAGES)
def test_links_and_anchors_resolve(name):
    assert broken_links(name, PAGES[name]) == []


@pytest.mark.parametrize("name", PAGES)
def test_commands_and_flags_exist(name):
    of_other_programs = {"README.md": {"--constraint"}, "docs/ranking/evaluation.md": {"--work", "--only"}}
    of_other_programs["docs/performance.md"] = {"--write"}
    assert set(unknown_words(PAGES[name])) <= of_other_programs.get(name, set())


def test_mistakes_are_noticed():
    page = parse(
        "# A\n[a](tools.md#search) [b](tools.md#serch) ![c](gone.png) [d]()\n"
        "`wakeline serch` `sync --onse` `--modle none` `make dmo` `wakeline sync --once`\n"
        "```sh\ncat x && wakeline status --limit 3\n```"
    )
    assert broken_links("docs/a.md", page) == ["tools.md#serch", "gone.png", ""]
    assert unknown_words(page) == ["wakeline serch", "sync --onse", "--modle", "make dmo", "status --limit"]


def test_there_is_a_page_for_each_topic_and_it_leads_to_those_in_its_folder():
    def linked(name):
        return {target(name, link) for link in PAGES[name].links}

    top = {f"docs/{topic}.md" for topic in [*TOPICS.split(), "interface", "console"]}
    assert top <= linked("README.md")
    for name in PAGES.keys() - top - {"README.md"}:
        topic = f"{posixpath.dirname(name)}.md"
        assert topic in top and name in linked(topic), f"{name} belongs in a topic's page, or in its folder."


def test_the_pages_that_the_code_names_exist():
    sources = [path for folder in ("wakeline", "bench") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"\bdocs/[\w/]+\.md", path.read_text(encoding="utf-8"))}
    assert named
    assert named - PAGES.keys() == set()
