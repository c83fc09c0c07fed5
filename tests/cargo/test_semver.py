import json

import pytest

from grammar.errors import InputError
from resolver.cargo.semver import matches, parse_version, split_spec, split_stem

VERSIONS = "0.0.3 0.0.4 0.2.3 0.3.0 1.0.0-alpha 1.0.0-alpha.2 1.0.0-alpha.10 1.0.0"
VERSIONS += " 1.0.1-alpha 1.2.0 1.2.3+b 1.3.0 2.0.0"
REQUIREMENTS = [
    *(
        "*",
        "0",
        "0.0",
        "0.0.3",
        "0.2",
        "0.2.3",
        "1",
        "1.2.3",
        "^1.2",
        "~1",
        "~1.2",
        "~1.2.1",
        "=1.2",
        "=1.2.3",
    ),
    *("1.*", "1.2.x", ">1", ">1.2", ">= 1.2", "<1", "<1.2.3", "<=1.2", "<=1.0.0-alpha.2", ">=0.2, <1.3"),
    *("1.0.0-alpha", "=1.0.0-alpha.2", ">1.0.0-alpha.2", "~1.0.0-alpha", ">=1.0.0-alpha, <2", ">=1.0.1-a, 1"),
]


@pytest.mark.parametrize("version", VERSIONS.split())
def test_requirements_match_as_in_cargo(project, version):
    """Cargo resolves a path dependency only if its version meets the requirement."""
    accepted = [requirement for requirement in REQUIREMENTS if matches(requirement, version)]
    project.package("lib", version=version).write(
        {"Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["a*"]'}
    )
    (project / "target").mkdir()  # there Cargo keeps what it would otherwise ask rustc on every run

    def cargo_accepts(requirements):
        tables = (
            f'[target.t{n}.dependencies]\nlib = {{ path = "../lib", version = "{r}" }}'
            for n, r in enumerate(requirements)
        )
        project.package("app", "\n".join(tables))
        output = project.cargo("metadata", "--format-version=1", "--offline", check=False)
        return bool(output and json.loads(output)["resolve"])

    assert cargo_accepts(accepted)
    assert [other for other in REQUIREMENTS if other not in accepted and cargo_accepts([other])] == []


def test_versions_sort_by_precedence():
    assert sorted(set(VERSIONS.split()), key=parse_version) == VERSIONS.split()


def test_names_and_versions_are_told_apart():
    assert split_stem("md-5-0.10.6-rc.1+a-1.2.3") == ("md-5", "0.10.6-rc.1+a-1.2.3")
    assert split_stem("notes.txt") is None
    assert [split_spec(spec) for spec in ("a", "a@1.2", "a@^1", "a@latest")] == [
        ("a", ""),
        ("a", "=1.2"),
        ("a", "^1"),
        ("a", ""),
    ]


@pytest.mark.parametrize("spec", ["", "../a", "a b", "a@one", "a@1.2.3.4", "a@1.0.0-x/../y"])
def test_a_bad_spec_is_refused(spec):
    with pytest.raises(InputError):
        split_spec(spec)
