import pytest


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    """A user who has never logged in. Returns the folder of their settings."""
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("SANDMARKET_TOKEN", "SANDMARKET_REGISTRY"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path
