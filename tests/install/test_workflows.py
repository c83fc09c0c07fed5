import subprocess
from pathlib import Path

from tests.tools import from_conda

WORKFLOWS = Path(__file__).parents[2] / ".github/workflows"


def test_actionlint_accepts_the_workflows():
    actionlint = from_conda("actionlint", "bin/actionlint", "actionlint")
    files = sorted(WORKFLOWS.glob("*.yml"))
    checked = subprocess.run([actionlint, *files], capture_output=True, text=True)
    assert files and checked.returncode == 0, checked.stdout + checked.stderr
