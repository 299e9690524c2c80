import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fsbench.core.errors import FsbenchWarning, InputError
from fsbench.store.files import RawRecord, Store

RECORD = RawRecord(
    "selections", "abc", {"name": "TNF-α", "n": [1, None]}, {"order": np.arange(500)}
)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "runs")
    store.write(RECORD)
    return store


def is_intact(record):
    return record.about == RECORD.about and list(record.arrays["order"]) == list(range(500))


def test_a_record_reads_back(store):
    assert is_intact(store.read("selections", "abc"))
    assert store.read("selections", "other") is None


def test_a_record_with_a_long_description_reads_back(store):
    store.write(RawRecord("selections", "long", {"text": "x" * 100_000}, {}))
    assert len(store.read("selections", "long").about["text"]) == 100_000


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
@pytest.mark.filterwarnings("ignore::fsbench.core.errors.FsbenchWarning")
def test_a_changed_byte_never_gives_a_wrong_record(store, where, flip):
    store.write(RECORD)
    path = store.path("selections", "abc")
    content = bytearray(path.read_bytes())
    content[int(where * len(content))] ^= flip
    path.write_bytes(content)
    record = store.read("selections", "abc")
    assert record is None or is_intact(record)


def test_a_record_under_another_key_is_set_aside(store):
    store.path("selections", "abc").rename(store.path("selections", "xyz"))
    with pytest.warns(FsbenchWarning, match="damaged"):
        assert store.read("selections", "xyz") is None


def test_a_newer_format_is_refused_and_left_alone(store):
    path = store.path("selections", "abc")
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    content = path.read_bytes()
    with pytest.raises(InputError, match="newer fsbench"):
        store.read("selections", "abc")
    assert path.read_bytes() == content
