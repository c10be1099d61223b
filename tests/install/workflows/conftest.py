import pytest

from tests.install.workflows.folder import Folder
from tests.install.workflows.stand_in import StandIn


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return Folder(tmp_path / "project")


@pytest.fixture
def registry():
    with StandIn() as server:
        yield server
