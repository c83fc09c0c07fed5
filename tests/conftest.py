import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A folder's tests share downloads, builds and servers, so each folder runs in one worker."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.relative_to(config.rootpath).parts[1]))
