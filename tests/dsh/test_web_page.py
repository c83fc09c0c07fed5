"""A new user's first minutes in DSH's own page. With CBH_SCREENSHOTS=FOLDER, each stage is saved there."""

import base64
import json
import os
from pathlib import Path

import pytest

from tests.browser import browser_tab
from tests.dsh.driver import Turn, until


class Page:
    def __init__(self, tab, dsh, folder):
        self.tab, self.dsh = tab, dsh
        until(lambda: "cbh" in dsh.modes())
        dsh.rpc("workspace.create", path=str(folder))
        tab.open(dsh.url)
        self.click("Continue")  # a notice that each DSH home gets once
        until(lambda: not self.shows("Continue"))
        self.click("Standard mode")
        self.click("Cargo by Harness")
        until(lambda: not self.shows("Standard mode"))

    def shows(self, text):
        return text in self.tab.value("document.body.innerText")

    def click(self, label):
        """The last element whose text or label this is."""
        found = f"""[...document.querySelectorAll('body *')].findLast(node =>
            [node.textContent.trim(), node.ariaLabel].includes({json.dumps(label)}))"""
        until(lambda: self.tab.value(f"(node => node && !node.disabled && !node.click())({found})"))

    def type(self, text):
        def is_typed():  # the box takes no text while the page is busy with the session
            self.tab.value("(box => [box.focus(), box.select()])(document.querySelector('textarea'))")
            self.tab.send("Input.insertText", text=text)
            return self.tab.each("textarea", "node.value") == [text]

        until(is_typed)
        self.click("Send message")

    def ask(self, *steps):
        turn = Turn(None, steps)
        self.dsh.model.scripts[turn.name] = turn
        self.type(turn.name)
        return turn

    def rows(self, count, state):
        """The tool calls and commands in the chat, once there are so many and the last is in this state."""

        def rows():
            found = self.tab.each("[data-variant][data-state]", "[node.dataset.state, node.innerText]")
            return len(found) == count and found[-1][0] == state and [text for _, text in found]

        return until(rows)

    def open_last_row(self):
        self.tab.value("[...document.querySelectorAll('[data-variant] [aria-expanded]')].at(-1).click()")
        until(lambda: self.tab.each("[data-variant] [aria-expanded]", "node.ariaExpanded")[-1] == "true")
        return self.tab.each("[data-variant][data-state]", "node.innerText")[-1]

    def save(self, name):
        if folder := os.environ.get("CBH_SCREENSHOTS"):
            self.tab.each("[data-variant][data-state]", "node.scrollIntoView()")
            picture = base64.b64decode(self.tab.send("Page.captureScreenshot")["data"])
            Path(folder, f"{name}.png").write_bytes(picture)


@pytest.fixture
def page(held_set_up, project, tmp_path):
    with browser_tab(tmp_path / "browser") as tab:
        page = Page(tab, held_set_up[0], project)
        yield page
        page.save("end")


def test_a_first_session(page, held_set_up, project):
    turn = page.ask(("cargo_read", {"item": "demo::tile_area"}))
    (waiting,) = page.rows(1, "running")
    page.save("set-up")
    assert page.shows(turn.name)
    assert "cargo_read demo::tile_area (runs after the plugin's one-time set-up)" in waiting
    held_set_up[1]()
    until(lambda: page.shows("Done."))

    source = project / "src/lib.rs"
    working = source.read_text()
    source.write_text(working + 'pub fn broken() -> u8 { "text" }')
    page.ask(("make_greet", {}), ("cargo", {"command": "check", "args": ["--all-targets"]}))
    _, recipe, build = page.rows(3, "error")
    assert "make greet" in recipe
    assert "cargo check failed (exit 101)" in build
    opened = page.open_last_row()
    page.save("failed build")
    assert "cargo check --all-targets" in opened
    assert "E0308" in opened
    source.write_text(working)

    page.ask(("cargo", {"command": "add", "args": ["tinyvec"]}))
    until(lambda: page.shows("Download tinyvec"))
    page.save("question")
    page.click("Reject")
    assert "`cargo add tinyvec` was not done" in page.rows(4, "error")[-1]

    started = project / "started"
    program = 'println!("listening"); std::fs::write("started", "").ok(); loop { std::thread::park() }'
    (project / "src/main.rs").write_text(f"fn main() {{ {program} }}")
    page.ask(("cargo", {"command": "run"}))
    until(started.exists)
    page.click("Stop generating")
    page.rows(5, "error")
    opened = page.open_last_row()
    page.save("stopped")
    assert "listening" in opened

    page.type("/cargo-fetch")
    page.rows(6, "ok")
    opened = page.open_last_row()
    page.save("command")
    assert f"All dependencies of {project} are on disk already." in opened
