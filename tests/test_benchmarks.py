"""`python -m benchmarks` starts each of its studies, and their trials run on workers and resume."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.__main__ import STUDIES

STUDY = """
from benchmarks.validation.resumable import run_trials

def note():
    with open("ran", "a") as log:
        log.write("x")

def double(case, seed):
    note()
    return {"value": 2 * seed}

def square(case, seed):
    note()
    return {"value": seed**2}

plans = [("", trial, ("case", seed)) for trial in (double, square) for seed in (3, 4)]
for jobs in (2, 1):
    print(list(run_trials("study", plans, jobs).value))
"""


@pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")
@pytest.mark.parametrize("study", STUDIES)
def test_a_study_gives_its_own_command_as_help(study, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["benchmarks", study, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_module("benchmarks", run_name="__main__")
    assert capsys.readouterr().out.startswith(f"usage: python -m benchmarks {study} ")


def test_trials_of_the_main_module_run_on_workers_and_are_kept_apart(tmp_path):
    (tmp_path / "study.py").write_text(STUDY)
    ran = subprocess.run(
        [sys.executable, "study.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert ran.stdout.splitlines() == ["[6, 8, 9, 16]"] * 2, ran.stderr
    assert (tmp_path / "ran").read_text() == "xxxx"
