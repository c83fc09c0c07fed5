"""An answer as text. Under a budget lists grow terser and docs are cut, saying how to get the rest."""

from collections.abc import Sequence
from itertools import accumulate

from grammar.wording import clipped
from plugin.lookup.markdown import readable
from plugin.lookup.prose_text import about_lines, key_lines, later_sections
from resolver.api.read.answer_types import CacheStatus, ItemAnswer, NoAnswer, View
from resolver.api.read.listing import ImplLine, Listed, MethodGroup

_PLURALS = {
    "type_alias": "type aliases",
    "assoc_const": "constants",
    "assoc_type": "types",
    "reexport": "re-exports",
}
_OTHER_GROUPS = {
    "derive": "derives that are not run, and may add impls, methods and types",
    "argument": "named in",
}
_MOST_OTHERS = 8
_DOCS_SHARE = 0.35  # of the budget, when the lists could use it all


def miss_text(miss: NoAnswer) -> str:
    if miss.is_unavailable:
        return f"Could not read {miss.item}: {miss.error}."
    nearest = (
        ["The nearest real paths:", *(f"  {path}" for path in miss.suggestions)] if miss.suggestions else []
    )
    changes = [f"Its changelog, {change}" for change in miss.changelog]
    return "\n".join(
        [f"Not found: {miss.error}.".replace("..", "."), *changes, *filter(None, [miss.earlier]), *nearest]
    )


def _availability(answer: ItemAnswer) -> list[str]:
    lines = []
    if answer.cfg == "cfg(test)":
        lines.append("needs: cfg(test) (only in tests)")
    elif answer.features or answer.cfg:
        state = {True: "on", False: "OFF", None: "for a build script to decide"}[answer.enabled]
        state += " in this workspace" if answer.in_graph else " by default"
        lines.append(f"needs: {answer.cfg or 'feature ' + ', '.join(answer.features)} ({state})")
        if answer.cfg and answer.features_off:
            lines[-1] += f"; missing: {', '.join(answer.features_off)}"
    if answer.cargo_add:
        action = "turn on" if answer.features_off else "not a direct dependency; add it"
        lines.append(f"{action} with: {answer.cargo_add}")
    return lines


def _head(answer: ItemAnswer) -> list[str]:
    home = f"{answer.crate} {answer.version}".rstrip()
    lines = [f"{answer.path} ({answer.kind.replace('_', ' ')}) in {home}: {answer.reason}"]
    if answer.deprecated is not None:
        lines.append(f"DEPRECATED {answer.deprecated}".rstrip())
    lines += _availability(answer)
    if answer.use:
        lines.append(f"import: {answer.use}")
    lines += [f"note: {note}" for note in answer.notes]
    lines.append(f"id: {answer.id}" + "".join(f"; also {other}" for other in answer.also))
    if answer.file:
        lines.append(f"at: {answer.file}:{answer.line}")
    return lines


def _with_remark(text: str, remark: str) -> str:
    return f"{text}  [{remark}]" if remark else text


def _names(listed: Sequence[Listed], most: int | None) -> str:
    """Lists names only. Deprecated and nightly items are left out, unless there are no others."""
    usable = [one for one in listed if not one.is_discouraged]
    names = list(dict.fromkeys(f"{one.name}*" if one.needs_feature else one.name for one in usable or listed))
    shown = names if most is None else names[:most]
    return ", ".join(shown) + (f", … {len(names) - len(shown)} more" if len(shown) < len(names) else "")


def _section(title: str, listed: Sequence[Listed], in_full: bool, most: int | None) -> list[str]:
    if not in_full:
        return [f"{title}: {_names(listed, most)}"]
    lines = [f"{title}:"]
    if most:  # the signatures are worth more than the headers
        listed = [one._replace(impl="") for one in listed]
    # An impl's arguments and bounds decide whether a value has its methods.
    for impl in sorted(dict.fromkeys(one.impl for one in listed), key=bool):
        indent = "    " if impl else "  "
        lines += [f"  {impl}"] if impl else []
        lines += [
            _with_remark(indent + one.signature.removeprefix("pub "), one.remark)
            for one in listed
            if one.impl == impl
        ]
    return lines


def _lists(answer: ItemAnswer, in_full: bool, most: int | None) -> list[str]:
    lines = key_lines(
        answer.keys, None if in_full and not most else 160 if in_full else 70 if not most else 0
    )
    is_module = answer.kind in ("crate", "module")
    for kind in sorted({member.kind for member in answer.members}):
        listed = [member for member in answer.members if member.kind == kind]
        lines += _section(_PLURALS.get(kind, f"{kind}s"), listed, in_full and not is_module, most)
    common = [
        _with_remark(group.name.rpartition("::")[2] + _arguments(group, most), group.remark)
        for group in answer.methods
        if _is_only_a_name(group)
    ]
    for group in answer.methods:
        if group.origin == "inherent":
            for kind in sorted({method.kind for method in group.methods}):
                listed = [method for method in group.methods if method.kind == kind]
                lines += _section(_PLURALS.get(kind, f"{kind}s"), listed, in_full, most and 6 * most)
        elif group.origin in ("trait", "deref") and not _is_only_a_name(group):
            lines.append(_group(group, most))
    if common:
        lines.append(f"also implements: {', '.join(common)}")
    for origin, title in _OTHER_GROUPS.items():
        named = [_with_remark(group.name, group.remark) for group in answer.methods if group.origin == origin]
        shown = named[: min(most or _MOST_OTHERS, _MOST_OTHERS)]
        if named:
            rest = f"; … {len(named) - len(shown)} more in the view `impls`" if shown != named else ""
            lines.append(f"{title}: {'; '.join(shown)}{rest}")
    has_marks = any("*," in line or line.endswith("*") for line in lines if not line.startswith("  "))
    return [*lines, "* needs a feature that is off"] if has_marks else lines


def _is_only_a_name(group: MethodGroup) -> bool:
    return group.origin == "common" or (group.origin == "trait" and not group.methods)


def _arguments(group: MethodGroup, most: int | None) -> str:
    """`From<&str | String>`"""
    lengths = accumulate(map(len, group.arguments))
    shown = group.arguments[: max(sum(length < (60 if most else 160) for length in lengths), 1)]
    more = " | …" if len(shown) < len(group.arguments) else ""
    return f"<{' | '.join(shown)}{more}>" if shown else ""


def _group(group: MethodGroup, most: int | None) -> str:
    title = (
        f"through Deref to {group.name}"
        if group.origin == "deref"
        else f"from `{group.use}`"
        if group.use
        else f"from {group.name}"
    )
    if group.arguments:
        title += f" as {group.name.rpartition('::')[2]}{_arguments(group, most)}"
    types = [one.signature for one in group.methods if one.kind == "assoc_type"]
    names = _names([one for one in group.methods if one.kind not in ("assoc_type", "field")], most)
    fields = _names([one for one in group.methods if one.kind == "field"], most)
    said = "; ".join(filter(None, [*types, names, fields and f"fields {fields}"]))
    return _with_remark(title, group.remark) + (f": {said}" if said else "")


def _cut(lines: list[str], budget: int | None, first: int, view: str) -> list[str]:
    lines = lines[max(first, 1) - 1 :]
    used = 0
    for count, line in enumerate(lines):
        used += len(line) + 1
        if budget is not None and used > budget:
            kept = lines[:count] or [clipped(line, budget)]
            is_markdown = view in ("docs", "readme")
            is_in_code = sum(line.lstrip().startswith("```") for line in kept) % 2 == 1
            fence = ["```"] if is_in_code and is_markdown else []
            rest = f"view `{view}` with from_line {max(first, 1) + len(kept)}"
            rest += later_sections(lines, len(kept)) if is_markdown else ""
            return [*kept, *fence, f"[… {len(lines) - len(kept)} more lines: read it again in the {rest}]"]
    return lines


def _overview(answer: ItemAnswer, budget: int | None, first: int) -> list[str]:
    room = None if budget is None else budget - min(len(answer.docs), int(budget * _DOCS_SHARE))
    for in_full, most in ((True, None), (True, 30), (False, None), (False, 60), (False, 20), (False, 6)):
        lists = _lists(answer, in_full, most)
        if room is None or len("\n".join(lists)) <= room:
            break
    if budget is not None and (not in_full or most):
        lists = lists[: max(sum(len("\n".join(lists[: n + 1])) <= budget for n in range(len(lists))), 1)]
        rest = "give a key as `section`" if answer.keys else "read a name for its signature"
        lists.append(f"[lists shortened: {rest}, or search this crate for the rest]")
    left = None if budget is None else max(budget - len("\n".join(lists)), 200)
    docs = _cut(answer.docs.split("\n"), left, first, "docs") if answer.docs else []
    return [*docs, "", *lists] if docs and lists else docs or lists


def _impl(line: ImplLine, answer: ItemAnswer) -> str:
    home = f"in {line.crate} {line.version}" if line.crate != answer.crate else ""
    return _with_remark(line.header, ", ".join(filter(None, [home, line.remark])))


def _cache(status: CacheStatus) -> list[str]:
    state = "built for this answer" if status.built_now else "up to date"
    return [
        f"source: {status.source or 'not on disk'}",
        f"index: {status.index_file or 'in memory only'} ({status.items} items, {state})",
        f"rustdoc JSON: {status.rustdoc_json or 'none on disk'}",
        *(f"not indexed: {problem}" for problem in status.unread),
    ]


def render(answer: ItemAnswer, view: View, budget: int | None, first: int) -> str:
    answer = answer._replace(docs=readable(answer.docs) if view in ("overview", "docs", "readme") else "")
    head = _head(answer)
    if answer.section:
        lines = answer.docs.split("\n") if answer.docs else key_lines(answer.keys, None)
        left = None if budget is None else max(budget - len("\n".join(head)), 300)
        return "\n".join([*head, "", *_cut(lines, left, first, "readme" if view == "readme" else "docs")])
    if answer.upgrade or view == "uses":
        from plugin.lookup.workspace_text import upgrade_lines, use_lines

        lines = upgrade_lines(answer.upgrade, answer.changelog) if answer.upgrade else use_lines(answer.uses)
        left = None if budget is None else max(budget - len("\n".join(head)), 300)
        return "\n".join([*head, "", *_cut(lines, left, first, view)])
    if answer.about:
        head += about_lines(answer.about, answer.version, answer.pages, budget)
    if view != "source":
        head += ["", answer.signature, *answer.overloads]
    left = None if budget is None else max(budget - len("\n".join(head)), 300)
    if view == "overview":
        body = _overview(answer, left, first)
    elif view == "impls":
        body = _cut([_impl(line, answer) for line in answer.impls] or ["No impls."], left, first, view)
    elif view in ("changelog", "breaking"):
        nothing = (
            "The crate ships no changelog that mentions it."
            if view == "changelog"
            else "No entry is listed, which does not mean that nothing breaks: see the notes above."
        )
        body = _cut([*answer.changelog] or [nothing], left, first, view)
    elif answer.cache is not None:
        body = _cut(_cache(answer.cache), left, first, view)
    else:
        whole = {"source": answer.source, "docs": answer.docs or "It has no docs."}.get(view)
        body = _cut(whole.split("\n"), left, first, view) if whole else []
    return "\n".join([*head, "", *body] if body else head)
