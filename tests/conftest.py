import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and OpenMP threads slow down badly beside other work.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets a store and a download cache of its own."""
    monkeypatch.setenv("FSBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("FSBENCH_MIRROR", raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference folder is absent")
    return folder
