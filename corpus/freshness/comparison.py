"""After each edit, puts the same questions to a resident process, to the cache alone, and to no cache."""

import os
import random
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from corpus.crates.package import fetch
from corpus.crates.pins import Pin
from corpus.freshness.edited_project import EditedProject
from corpus.processes import difference, read
from grammar.errors import CbhError
from plugin.operation import Context
from plugin.operations import load
from resolver.project import forget_projects

Mode = Literal["fresh", "stored", "resident"]


class Question(NamedTuple):
    command: str
    fields: dict[str, object]
    is_for_terminal: bool = False


class Comparison(NamedTuple):
    compared: int  # cached answers
    changed: dict[str, int]  # by command: how often an edit changed a fresh answer
    stale: list[str]


def compare(pin: Pin, folder: Path, edits: int, seed: int) -> Comparison:
    """Stops at the first edit that leaves a stale answer, so that `folder` shows it."""
    choices = random.Random(f"{pin} {seed}")
    shutil.rmtree(folder, ignore_errors=True)
    project = EditedProject(fetch(pin, folder / "fetch"), folder / "app", choices)
    questions = _questions(project, choices)
    changed = dict.fromkeys((question.command for question in questions), 0)
    compared, history, previous = 0, ["none"], list[str | None]()
    stale: list[str] = []
    with ExitStack() as stack:
        processes = {
            mode: stack.enter_context(
                ProcessPoolExecutor(1, get_context("spawn"), _isolate, (folder / mode,))
            )
            for mode in get_args(Mode)
        }
        for number in range(edits + 1):
            if number:
                history.append(project.edit())
            answers = {
                mode: process.submit(_answers, mode, project.folder, questions).result()
                for mode, process in processes.items()
            }
            fresh = answers.pop("fresh")
            for question, before, now in zip(questions, previous, fresh, strict=False):
                changed[question.command] += before != now
            previous = fresh
            for mode, cached in answers.items():
                for question, expected, given in zip(questions, fresh, cached, strict=True):
                    compared += given is not None
                    if expected is not None and given not in (None, expected):
                        problem = difference(expected, given or "", "a fresh one prints")
                        asked = f"{mode} {question.command} {question.fields}"
                        stale.append(f"{asked} {problem}, after edit {number} (last: {history[-3:]})")
            if stale:
                break
    return Comparison(compared, changed, stale)


def _questions(project: EditedProject, choices: random.Random) -> list[Question]:
    text = "\n".join(map(read, project.files))
    names = choices.choices(re.findall(r"\bpub (?:fn|struct|enum|trait) (\w+)", text), k=2)
    files = [str(file) for file in (*project.files, project.folder / "src/lib.rs")]
    return [
        *(Question("expand", {"file": file}) for file in files),
        Question("expand", {}, is_for_terminal=True),
        Question("expand", {"package": project.package}, is_for_terminal=True),
        *(Question("read", {"item": (path,)}) for path in ("crate", "copy", f"copy::{names[0]}")),
        *(Question("search", {"query": query}) for query in ("probe", "probe_built", "backtrace", *names)),
    ]


def _isolate(cache: Path) -> None:
    """Without std's source, whose index a fresh answer would have to make each time."""
    os.environ.update(CBH_CACHE_DIR=str(cache), RUST_SRC_PATH=str(cache / "no std"))
    os.environ.pop("CARGO_TARGET_DIR", None)


def _answers(mode: Mode, folder: Path, questions: list[Question]) -> list[str | None]:
    """A resident process has no terminal, and gives None for those questions."""
    answers: list[str | None] = []
    if mode == "fresh":
        shutil.rmtree(os.environ["CBH_CACHE_DIR"], ignore_errors=True)
        forget_projects()
    for question in questions:
        if mode == "stored":
            forget_projects()
        is_skipped = mode == "resident" and question.is_for_terminal
        answers.append(None if is_skipped else _answer(folder, question))
    return answers


def _answer(folder: Path, question: Question) -> str:
    operation = load(question.command)
    context = Context(
        str(folder), is_command_line=question.is_for_terminal, is_plain_text=question.is_for_terminal
    )
    try:
        result = operation.run(operation.request(**question.fields), context)
    except CbhError as error:
        return f"error: {error}"
    if question.is_for_terminal and operation.printed:
        return "".join(operation.printed(result)[:2])
    # A search says this once for a workspace, so a fresh answer has it where a later one has not.
    return re.sub(r"\nstd is not searched: .*", "", operation.text(result))
