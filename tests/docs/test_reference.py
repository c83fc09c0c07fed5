"""The manual and `--help` name all that exists, and nothing that does not."""

import re
import subprocess
from urllib.parse import unquote, urlsplit

import pytest

from grammar.limits import LIMITS
from plugin import cli, mcp, operations
from plugin.request_schema import fields
from plugin.scout import cli as scout
from tests.docs.manual import CHECKOUT, PAGES, README, links, tokens

REQUESTS = {
    **{f"cbh {name}": operations.load(name).request for name in operations.COMMANDS},
    "cbh mcp": mcp.Request,
    **{f"command-scout {name}": operation.request for name, operation in scout.COMMANDS.items()},
}
# We set these for our own child processes.
INTERNAL_VARIABLES = {"CBH_RECORDS"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def help_of(capsys):
    def ask(command):
        program, *words = command.split()
        assert {"cbh": cli.main, "command-scout": scout.main}[program]([*words, "--help"]) == 0
        return capsys.readouterr().out

    return ask


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page, "heading_open", "inline")
    headings = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def variables(paths):
    """A name that ends in `_` is a prefix, which the code completes."""
    text = "".join(path.read_text(encoding="utf-8") for path in paths if path.is_file())
    return set(re.findall(r"\bCBH_[A-Z_]*[A-Z]\b", text))


@each_page
def test_relative_links_lead_somewhere(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            target = page.parent / unquote(link.path) if link.path else page
            assert target.exists(), link.geturl()
            assert not link.fragment or link.fragment in anchors(target), link.geturl()


def test_the_readme_lists_every_page():
    rows = "".join(re.findall(r"(?m)^\|.*", README.read_text(encoding="utf-8")))
    assert [page.name for page in PAGES if page != README and f"(docs/{page.name})" not in rows] == []


def test_the_variables_in_the_manual_are_those_in_the_source():
    command = ["git", "ls-files", "-z", "*.py", "*.js", ":!tests"]
    names = subprocess.check_output(command, cwd=CHECKOUT, encoding="utf-8").split("\0")
    limits = {f"CBH_MAX_{name.upper()}" for name in LIMITS.values()}
    assert variables(PAGES) == (variables(CHECKOUT / name for name in names) | limits) - INTERNAL_VARIABLES


@each_page
def test_quoted_commands_and_their_options_exist(page, help_of):
    for token in tokens(page, "code_inline", "fence"):
        for command, rest in re.findall(r"(?m)^((?:cbh|command-scout) [a-z]+)(.*)", token.content):
            assert command in REQUESTS
            if command != "cbh cargo":  # its options are Cargo's
                options = r"(?<![\w-])--?[a-zA-Z][\w-]*"
                assert set(re.findall(options, rest)) <= set(re.findall(options, help_of(command))), rest


@pytest.mark.parametrize("command", REQUESTS)
def test_help_explains_a_command_and_each_of_its_arguments(command, help_of):
    program, name = command.split()
    assert {"cbh": f"\n  {name} ", "command-scout": command}[program] in help_of(program)
    shown = "".join(help_of(command).split())
    request = REQUESTS[command]
    for sentence in (request.__doc__, *(field.arg.help for field in fields(request))):
        assert sentence.rstrip().endswith(".") and "".join(sentence.split()) in shown
    assert not re.search(r"Default:(\.\.|\d+\.0\.)", shown)


def test_the_files_that_the_architecture_page_names_exist():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=CHECKOUT, encoding="utf-8").split("\n")
    named = re.findall(
        r"`([\w/]+\.(?:py|js|lark|json))`", (CHECKOUT / "docs/architecture.md").read_text("utf-8")
    )
    assert named
    assert [name for name in named if not any(f"/{path}".endswith(f"/{name}") for path in tracked)] == []
