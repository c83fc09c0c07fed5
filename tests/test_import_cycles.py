"""Modules that import each other, counting imports inside functions and those only for types."""

import grimp

PACKAGES = ("grammar", "expander", "resolver", "plugin", "cargo_by_harness", "corpus")

# A cycle is allowed if all of its modules are within one of these.
ALLOWED = (
    ("grammar.parser",),  # Rust's syntax is recursive: types hold expressions, and those hold items
    ("expander.nameres",),  # a look-up may expand a call, and expanding a call looks its name up
)


def cycles(graph):
    """The sets of modules in which each leads to every other."""
    found = set()
    for module in graph.modules:
        if others := graph.find_upstream_modules(module) & graph.find_downstream_modules(module):
            found.add(frozenset({module, *others}))
    return found


def unexpected(graph):
    def is_within(module, places):
        return any(module == place or module.startswith(place + ".") for place in places)

    return [
        sorted(cycle)
        for cycle in cycles(graph)
        if not any(all(is_within(module, places) for module in cycle) for places in ALLOWED)
    ]


def test_only_the_allowed_modules_import_each_other():
    assert unexpected(grimp.build_graph(*PACKAGES, cache_dir=None)) == []


def test_a_cycle_that_is_only_for_types_is_found(tmp_path, monkeypatch):
    package = tmp_path / "tangled"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "a.py").write_text("from tangled import b\n")
    (package / "b.py").write_text("if TYPE_CHECKING:\n    from tangled.a import A\n")
    (package / "c.py").write_text("from tangled import a\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert unexpected(grimp.build_graph("tangled", cache_dir=None)) == [["tangled.a", "tangled.b"]]
