"""`cargo add`, by the real Cargo, against a registry on loopback."""

import pytest

from plugin.building.pipeline import run_cargo
from plugin.operation import Context
from plugin.runner.guard import RefusedError
from plugin.runner.result_text import text
from tests.cargo.conftest import registry, serve  # noqa: F401


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("CARGO_HOME", str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return folder


@pytest.fixture
def root(project, registry):  # noqa: F811
    features = '[features]\ndefault = ["six"]\nsix = []\nten = []\ntwenty = []'
    registry.publish("dice", "1.0.0").publish("dice", "2.1.0+build", features)
    registry.publish("dice", "2.2.0", yanked=True).publish("dice", "3.0.0-rc.1")
    return project({"src/lib.rs": ""})


def add(root, line):
    return text(run_cargo(["add", *line.split()], Context(str(root))))


def test_latest_moves_a_dependency_to_its_newest_release(root):
    add(root, "dice@1")
    lines = [line.strip() for line in add(root, "dice@latest").partition("stderr:")[2].splitlines()]
    assert 'dice = "2.1.0"' in (root / "Cargo.toml").read_text()
    assert lines[1:4] == [
        "Adding dice v2.1.0 to dependencies",
        "features on: six",
        "features off: ten, twenty",
    ]


def test_latest_is_not_looked_up_in_the_wrong_registry(root):
    with pytest.raises(RefusedError, match="Give the version"):
        add(root, "dice@latest --registry other")


def test_cargos_own_error_is_said_once(root):
    report = add(root, "dice@2 -F hundred")
    assert report.count("unrecognized feature") == 1 and "twenty" in report


def test_an_upgrade_across_series_points_to_the_breaking_changes(root):
    assert "breaking" not in add(root, "dice@1")
    run_cargo(["fetch"], Context(str(root)))
    assert "read with the view `breaking`: `dice@2.1.0` since 1.0.0." in add(root, "dice@latest")
    assert "breaking" not in add(root, "dice@1")


def test_an_update_points_to_what_moved_and_to_what_could(root, registry):  # noqa: F811
    def update():
        return run_cargo(["update"], Context(str(root))).advice

    add(root, "dice@1")
    run_cargo(["fetch"], Context(str(root)))
    assert update() == "For what a newer series breaks, read `dice@2.1.0` with the view `breaking`."
    registry.publish("dice", "1.1.0")
    assert "For new deprecations, read with the view `breaking`: `dice@1.1.0` since 1.0.0." in update()
    (root / "Cargo.toml").write_text((root / "Cargo.toml").read_text().replace('dice = "1"', 'dice = "2"'))
    assert update().endswith("the view `breaking`: `dice@2.1.0` since 1.1.0.")


def test_a_feature_that_the_new_release_lacks_is_traced_to_the_manifest(root):
    add(root, "dice@2 -F ten")
    assert "Cargo.toml turns on `ten` for dice." in add(root, "dice@1")
    assert "Cargo.toml turns on" not in add(root, "dice@2 -F hundred")
