import pytest

from tests.data.loopback import loopback


@pytest.fixture
def server(monkeypatch):
    with loopback(monkeypatch) as running:
        yield running


@pytest.fixture
def write(tmp_path):
    """Save text or bytes under a name, and return the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
