"""The checks on columns, each on a true case and a look-alike, under names that tell nothing."""

import numpy as np
import pandas as pd
import pytest

from fsbench.core.errors import InputError
from fsbench.data.checks.registry import KINDS, summary_of
from fsbench.data.undetected import is_not_assayed
from fsbench.pipeline.preprocessing import Preprocessing
from tests.data.checks.tables import SURVIVAL, classes, counts, followed, found, noise, read


@pytest.fixture(params=[60, 200, 900])
def n(request):
    return request.param


@pytest.fixture
def rng(n):
    return np.random.default_rng(n)


@pytest.mark.parametrize(("rows", "d"), [(6, 20_000), (12, 20_000), (30, 20_000), (500, 5)])
def test_noise_has_no_finding(rows, d):
    rng = np.random.default_rng(0)
    for frame, options in ((classes(rng, rows, d), {}), (followed(rng, rows + 12, d), SURVIVAL)):
        assert found(frame, **options) == {}
        genes = frame.filter(like="g")
        rounded = pd.concat([(3 * genes).round(), frame.drop(columns=list(genes))], axis=1)
        assert found(rounded, **options) == {}


def test_an_id_is_found_in_any_order_but_ages_and_ranks_stay(rng, n):
    frame = classes(rng, n, a=5000 + rng.permutation(n), age=rng.integers(20, 90, n))
    frame["platelets"] = rng.integers(100, 100 + 3 * n, n)
    assert found(frame) == {"id-column": ["a"]}
    assert found(frame, allow="a") == found(frame, allow="id-column") == {}
    assert found(frame.drop(columns="a").rank(method="first").assign(y=frame.y)) == {}


def test_a_numbering_that_restarts_is_an_id_but_the_years_of_a_panel_are_not(rng, n):
    frame = classes(rng, n, a=1 + np.arange(n) % (n // 2), b=1990 + np.arange(n) % (n // 2))
    assert found(frame) == {"id-column": ["a"]}


@pytest.mark.parametrize("unit", [1, 30.4])
def test_a_later_event_and_its_flag_go_in_any_unit(rng, n, unit):
    frame = followed(rng, n)
    relapse = rng.exponential(900, n).round()
    frame["a"] = (np.minimum(relapse, frame.span) / unit).round(1)
    frame["b"] = np.where(relapse < frame.span, "yes", "no")
    frame["marker"] = np.log(frame.span) + 1.5 * rng.normal(size=n)
    assert found(frame, **SURVIVAL) == {"recorded-later": ["a", "b"]}


def test_a_time_that_is_empty_unless_the_event_came_goes(rng, n):
    frame = followed(rng, n)
    frame["a"] = np.where(
        rng.random(n) < 0.6, (frame.span * rng.uniform(0.3, 1, n)).round(), np.nan
    )
    frame["wait"] = rng.exponential(300, n).round()  # of a like size, but before the start
    assert found(frame, **SURVIVAL) == {"recorded-later": ["a"]}


def test_an_endpoints_name_counts_only_where_the_values_agree(rng, n):
    frame = followed(rng, n)
    treated = (rng.random(n) < 0.2 + 0.6 * frame.ended).astype(int)
    assert found(frame.assign(DSS=treated, adjuvant_5FU=treated), **SURVIVAL) == {}
    of_the_disease = frame.ended * (rng.random(n) < 0.6)
    assert found(frame.assign(DSS=of_the_disease), **SURVIVAL) == {"recorded-later": ["DSS"]}
    assert found(frame.assign(PFI=treated), **SURVIVAL) == {"maybe-recorded-later": ["PFI"]}
    assert found(frame.assign(relapse=treated), **SURVIVAL) == {"recorded-later": ["relapse"]}


@pytest.mark.parametrize("name", ["time", "OS", "fu_days", "Follow-up (months)"])
def test_follow_up_beside_vital_status_is_asked_about(rng, n, name):
    dead = rng.permutation(n) % 2
    months = 1 + rng.exponential(np.where(dead, 10, 60)).round()
    frame = noise(rng, n, y=np.where(dead, "Dead", "Alive"))
    assert found(frame.assign(**{name: months})) == {"maybe-recorded-later": [name]}
    assert found(frame.assign(pack_years=months, OS9=months + 1)) == {}


def test_copies_of_the_class_go_and_a_marker_stays(rng, n):
    frame = classes(rng, n)
    y = frame.y.to_numpy()
    frame["a"] = np.where(rng.random(n) < 0.1, np.nan, 7 - 2 * y)
    frame["b"] = np.where(y, rng.choice(["mild", "severe"], n), "healthy")
    frame["c"] = np.where(y, rng.integers(1990, 1999, n), np.nan)
    frame["marker"] = y + rng.normal(0, 0.4, n)
    frame["test"] = y ^ (rng.permutation(n) < n / 10)
    assert found(frame) == {"outcome-copy": ["a", "b", "c"]}


def test_a_class_cut_from_a_feature_is_asked_about_but_two_modes_are_a_caution():
    rng = np.random.default_rng(0)
    frame = noise(rng, 300, a=rng.normal(27, 4, 300))
    assert found(frame.assign(y=frame.a > 30)) == {"maybe-outcome-copy": ["a"]}
    frame = classes(rng, 300)
    assert found(frame.assign(g0=frame.g0 + 7 * frame.y)) == {"separation": ["g0"]}


def test_a_separation_counts_only_where_chance_cannot_explain_it():
    rng = np.random.default_rng(0)
    few, many = (classes(rng, rows, 20_000) for rows in (30, 80))
    assert found(few.assign(g7=few.g7 + 20 * few.y)) == {}
    assert found(many.assign(g7=many.g7 + 20 * many.y)) == {"separation": ["g7"]}
    repeated = noise(rng, 60, y=np.arange(60) % 2, who=np.arange(60) % 6)
    assert found(repeated.assign(g7=repeated.g7 + 20 * repeated.y), groups="who") == {}


def test_a_copy_of_a_continuous_outcome_goes_on_any_scale(rng, n):
    y = rng.lognormal(size=n)
    frame = noise(rng, n, y=y, a=np.log(y), close=y * rng.lognormal(0, 0.2, n))
    assert found(frame, outcome="continuous") == {"outcome-copy": ["a"]}


def test_text_columns_that_together_spell_the_class_go(rng, n):
    a, b, sex = (rng.choice(list(levels), n) for levels in ("pq", "rs", "FM"))
    frame = noise(rng, n, a=a, b=b, sex=sex)
    assert found(frame.assign(y=np.char.add(a, b))) == {"outcome-copy": ["a", "b"]}
    assert found(frame.assign(y=(a == "p") ^ (b == "r"))) == {"maybe-outcome-copy": ["a", "b"]}


@pytest.mark.parametrize("d", [15, 80])
def test_a_column_that_follows_the_class_is_refused_only_if_it_shifts_the_assay(rng, n, d):
    frame = classes(rng, n, d)
    is_second = frame.y.to_numpy() ^ (rng.permutation(n) < n / 6)
    frame["a"] = np.where(is_second, "u", "v")
    assert found(frame) == {}
    assert found(frame.rename(columns={"a": "Centre"})) == {"confounder": ["Centre"]}
    frame.iloc[:, :d] += np.outer(is_second, rng.normal(0, 1.5, d))
    assert found(frame) == {"confounder": ["a"]}
    assert found(frame, allow="a") == {}
    assert found(frame, drop="a") == {"possible-batch": ["a"]}
    assert found(frame, batch="a") == {"confounded-batch": ["a"]}


def test_plates_of_one_class_each_are_refused_until_they_are_groups(rng, n):
    plate = rng.permutation(n) % 6
    frame = noise(rng, n, y=plate % 2, plate=[f"p{each}" for each in plate])
    assert found(frame) == {"nested-batch": ["plate"]}
    assert found(frame, groups="plate") == {}


def test_one_refusal_lists_every_doubt(rng, n):
    dead = rng.permutation(n) % 2
    site = np.where(dead ^ (rng.permutation(n) < n / 6), "north", "south")
    frame = noise(rng, n, y=dead, site=site, os_days=rng.exponential(900 - 800 * dead))
    with pytest.raises(InputError, match=r"--drop os_days.*--batch site"):
        read(frame)


def test_a_total_goes_if_the_values_add_up(rng, n):
    frame = counts(rng, np.ones(n))
    y, total = rng.permutation(n) % 2, frame.sum(axis=1)
    assert found(frame.assign(a=total, y=y)) == {"total-column": ["a"]}
    assert found(frame.assign(Mean=(total / 70).round(1), y=y)) == {"total-column": ["Mean"]}
    assert "Total" in read(frame.assign(Total=rng.poisson(200, n), y=y)).feature_names


@pytest.mark.parametrize("code", [-999, 1e30, 99_999_999])
def test_a_code_is_missing_in_new_samples_too_but_a_heavy_tail_is_not(rng, n, code):
    frame = classes(rng, n, tail=10 ** rng.uniform(0, 30, n))
    frame.loc[4, "g4"] = code
    data = read(frame)
    assert np.argwhere(np.isnan(data.X)).tolist() == [[4, 4]]
    assert np.isnan(read(frame, "score", missing=data.options.missing).X[4, 4])
    assert read(frame, allow=data.options.missing).X[4, 4] == code


def test_no_step_changes_an_age_or_a_category_among_counts(rng, n):
    frame = counts(rng, rng.lognormal(0, 0.7, n))
    frame = frame.assign(a=rng.integers(40, 80, n), sex=rng.choice(["F", "M"], n))
    data = read(frame.assign(y=rng.permutation(n) % 2))
    assert [(each.kind.name, each.columns) for each in data.findings] == [("not-a-count", ["a"])]
    alone = read(frame.iloc[:, :-2].assign(y=data.y))
    for steps in (("auto",), ("clr",)):
        prepared = Preprocessing.of(steps, data).prepared(data)
        assert (prepared[:, -2:] == data.X[:, -2:]).all()
        assert np.allclose(
            prepared[:, :-2], Preprocessing.of(steps, alone).prepared(alone), atol=1e-5
        )


def test_auto_asks_only_where_the_total_alone_tells_the_classes(rng, n):
    y = rng.permutation(n) % 2
    depths = rng.lognormal(0, 0.2, n)
    Preprocessing.of(("auto",), read(counts(rng, depths * 1.7**y).assign(y=y)))
    data = read(counts(rng, depths * 3**y).assign(y=y))
    with pytest.raises(InputError, match="--prepare log"):
        Preprocessing.of(("auto",), data)
    assert Preprocessing.of(("log",), data).steps == ("log",)


def test_a_sample_that_was_not_assayed_gets_no_low_values(cli, rng, n):
    import fsbench

    ids = [f"s{row}" for row in range(n)]
    frame, proteins = classes(rng, n, id=ids), 20 + noise(rng, n)
    proteins.iloc[0, 0] = proteins.iloc[1] = np.nan
    frame.to_csv("a.csv", index=False)
    proteins.assign(id=ids)[:-2].to_csv("b.csv", index=False)
    with pytest.warns(UserWarning, match="lacks 2 samples"):
        data = fsbench.load("a.csv", id="id", join="b.csv")
    assert np.flatnonzero(is_not_assayed(data.X[:, -1])).tolist() == [1, n - 2, n - 1]
    prepared = Preprocessing.of(("undetected",), data).prepared(data)
    assert np.flatnonzero(np.isnan(prepared).any(axis=1)).tolist() == [1, n - 2, n - 1]


def test_a_models_summary_of_a_finding_needs_only_its_kind_and_count():
    for name, kind in KINDS.items():
        assert kind.summary in summary_of(name, 3)
    assert "from-a-later-release" in summary_of("from-a-later-release", 3)
