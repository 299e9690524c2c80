import pytest

from tests.helpers import planted, write_csv


@pytest.fixture
def cohort(tmp_path):
    """Options for a table of 60 rows by 30 features, in which g3, g11 and g17 tell the class."""
    write_csv(tmp_path / "cohort.csv", *planted())
    return "--data cohort.csv --target group"
