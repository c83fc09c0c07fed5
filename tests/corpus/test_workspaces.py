import pytest

from corpus.processes import CACHE
from corpus.programs import editions, workspaces


@pytest.mark.parametrize("workspace", workspaces.WORKSPACES, ids=lambda path: path.name)
def test_the_workspace_round_trips(workspace):
    # A fixed folder, so that cargo keeps its lock file and its build of the dependencies.
    workspaces.check(workspace, CACHE / "programs" / "workspaces" / workspace.name)


@pytest.mark.parametrize("caller", editions.EDITIONS)
def test_macros_of_every_edition_keep_their_meaning(caller, tmp_path):
    failures = editions.failures(caller, tmp_path)
    assert not failures, "\n\n".join(map(str, failures))
