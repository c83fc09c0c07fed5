import pytest

SOURCE = """
macro_rules! double { ($x:expr) => { $x * 2 }; }
/// The length of a fence.
pub fn perimeter(a: u32, b: u32) -> u32 { double!(a + b) }
"""
MAKEFILE = "greet:\n\t@echo hello from make\nwait:\n\t@echo $$$$ > pid; exec sleep 600\n"


@pytest.fixture
def project(project):
    """The folder of a small crate with a Makefile."""
    return project.app(name="demo", lib=SOURCE).write({"Makefile": MAKEFILE}).locked().path
