"""Choices that no lockfile makes, against those that Cargo goes on to make."""

import random

import pytest
import tomli


def needs(**requirements):
    return "[dependencies]\n" + "".join(f'{name} = "{text}"\n' for name, text in requirements.items())


def ours(project):
    """With every index entry known, and no source on disk."""
    return {package.id[:2] for package in project.open().packages.all()}


def cargos(project):
    """None if it finds no solution."""
    project.cargo("generate-lockfile", check=False)
    if not (lockfile := project / "Cargo.lock").exists():
        return None
    locked = {(entry["name"], entry["version"]) for entry in tomli.loads(lockfile.read_text())["package"]}
    lockfile.unlink()
    return locked


def test_a_version_whose_dependency_conflicts_is_given_up(project, registry):
    registry.publish("leaf", "1.0.0").publish("leaf", "1.1.0")
    registry.publish("stem", "1.0.0", needs(leaf="1")).publish("stem", "1.1.0", needs(leaf="1.1"))
    registry.publish("twig", "1.0.0", needs(stem="1")).publish("twig", "1.1.0", needs(stem="1.1"))
    expected = cargos(project.app(needs(twig="1", leaf="=1.0.0")))
    assert ours(project) == expected and ("twig", "1.0.0") in expected
    assert "whose dependencies can be met" in project.dependency("twig").reason


def test_a_version_whose_dependency_is_yanked_is_given_up(project, registry):
    registry.publish("leaf", "1.0.0").publish("leaf", "2.0.0", yanked=True)
    registry.publish("twig", "1.0.0", needs(leaf="1")).publish("twig", "1.1.0", needs(leaf="2"))
    expected = cargos(project.app(needs(twig="1")))
    assert ours(project) == expected and ("twig", "1.0.0") in expected


def test_a_conflict_that_cargo_cannot_solve_is_named(project, registry):
    registry.publish("leaf", "1.0.0").publish("leaf", "1.1.0").publish("twig", "1.0.0", needs(leaf="1.1"))
    assert cargos(project.app(needs(twig="1", leaf="=1.0.0"))) is None
    assert "Cargo allows only one" in project.dependency("twig").dependencies["leaf"].reason


@pytest.mark.parametrize("seed", range(12))
def test_there_is_one_version_of_each_whenever_cargo_finds_that(project, registry, seed):
    rng = random.Random(seed)
    names = [f"crate{number}" for number in range(5)]

    def some(later, share):
        texts = ["1", "1.1", "1.2", "=1.0.0", "<1.2", "~1.1"]
        return needs(**{name: rng.choice(texts) for name in later if rng.random() < share})

    for place, name in enumerate(names):
        for minor in range(3):
            registry.publish(name, f"1.{minor}.0", some(names[place + 1 :], 0.5))
    downloader = project.app(needs(crate0="1", crate1="1", crate4="<1.2")).open().sources
    for name in names:
        downloader.downloader.index(downloader.registry("crates-io"), name)
    chosen = ours(project)
    assert (len(chosen) == len(dict(chosen))) == (cargos(project) is not None)


def test_without_a_rust_version_the_compilers_counts(project, registry):
    registry.publish("leaf", "1.0.0").publish("leaf", "1.1.0", 'rust-version = "1.999"')
    expected = cargos(project.app(needs(leaf="1"), edition="2024"))
    assert "suits the Rust version" in project.dependency("leaf").reason
    assert ours(project) == expected and ("leaf", "1.0.0") in expected
