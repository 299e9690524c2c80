import json

import pytest

from tests.data.loopback import loopback
from tests.data.small_cohort import ROWS, lines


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


@pytest.fixture
def inspect(cli):
    """What `fsbench inspect` finds, with what it says on the way under "said"."""

    def run(options):
        finished = cli(f"inspect --format json --data {options}")
        return json.loads(finished.out)[0] | {"said": finished.err}

    return run


@pytest.fixture
def refusal(cli):
    def run(options):
        *_, line = cli(f"inspect --data {options}", status=2).err.splitlines()
        return line

    return run


@pytest.fixture
def reads_cohort(inspect, write):
    """Requires the small cohort's values, names and labels, in their order."""
    write(lines(ROWS), "plain.csv")
    plain = inspect("plain.csv --target group")

    def run(options):
        facts = inspect(options)
        for key in ("first_features", "class_counts", "digest"):
            assert facts[key] == plain[key], facts
        return facts

    return run
