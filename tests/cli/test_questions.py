import json
from pathlib import Path

import pandas as pd
import pytest

from engine.api.result import open_project
from engine.cli.parser import run_command
from engine.interfaces.fitted_model import FittedModel


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A project whose first run is on time series, and whose second is on cells."""
    folder = tmp_path_factory.mktemp("project")
    for kind, data, method, size in (
        ("series", "series.csv", "factored", "genes=5"),
        ("snapshots", "cells.csv", "order", "variables=5"),
    ):
        run_command(["simulate", kind, "-o", str(folder / kind), "--set", size])
        search = ["infer", str(folder / kind / data), "--method", method, "--preset", "quick"]
        assert run_command([*search, "-o", str(folder / "p.cellwire")]) == 0
    return folder


@pytest.fixture
def ask(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def call(command, *arguments):
        capsys.readouterr()
        return run_command([command, "p.cellwire", *arguments]), *capsys.readouterr()

    return call


@pytest.fixture
def edge(folder):
    return pd.read_csv(folder / "snapshots/truth.csv").iloc[0]


def test_edge_and_node_are_explained(ask, edge):
    assert "Without it: the score loses" in ask("explain", edge.source.lower(), edge.target)[1]
    report = json.loads(ask("explain", edge.source, edge.target, "--json")[1])
    assert report["present"]
    assert report["effect"] * edge.sign > 0
    assert edge.source in json.loads(ask("explain", edge.target, "--json")[1])["regulators"]


def test_prediction_and_suggestion_are_written_in_their_formats(ask, edge):
    assert ask("predict", "--inhibit", edge.source, "-o", "shifts.csv")[0] == 0
    assert ask("suggest", "-o", "next.csv")[0] == 0
    shifts, suggestions = pd.read_csv("shifts.csv"), pd.read_csv("next.csv")
    assert list(shifts)[:2] == ["variable", "shift"]
    assert shifts.set_index("variable")["shift"][edge.source] < 0
    assert sorted(suggestions.iloc[:, 0]) == sorted(suggestions.target) == sorted(shifts.variable)


def test_withheld_forecast_is_an_empty_column_and_no_error(ask, folder, monkeypatch):
    monkeypatch.setattr(FittedModel, "failed_check", True)
    treated = pd.read_csv(folder / "snapshots/design.csv").target[0]
    status, printed, _ = ask("predict", "--activate", treated, "-o", "withheld.csv")
    assert status == 0 and "No forecast is given" in printed and len(printed.splitlines()) == 1
    table = pd.read_csv("withheld.csv")
    assert table["shift"].isna().all() and set(table.basis) == {"network"}
    assert open_project("p.cellwire").predict(activate=treated)["shift"].dtype == float


def test_earlier_run_answers_about_its_attractors_and_time_courses(ask):
    rows = json.loads(ask("attractors", "--run", "1", "--inhibit", "G1", "--json")[1])["rows"]
    assert sum(row["basin"] for row in rows if row["step"] == 1) == pytest.approx(1)
    assert not any(row["G1"] for row in rows)
    _, _, head, *lines = ask("predict", "--run", "1", "--activate", "G2")[1].splitlines()
    assert head.startswith("gene") and len(lines) == 5 and lines[-1].startswith("G2")
    assert (
        len(json.loads(ask("predict", "--run", "1", "--activate", "G2", "--json")[1])["rows"]) > 60
    )


def test_groups_are_contrasted_and_sufficiency_is_judged(ask):
    conditions = pd.read_csv("snapshots/cells.csv").condition.unique()
    status, output, _ = ask("contrast", "--first", conditions[0], "--second", conditions[1])
    assert (status, "edges differ in strength" in output) == (0, True)
    assert output.splitlines()[2].split()[2] == conditions[0]
    rows = json.loads(ask("enough", "--repeats", "1", "--json")[1])["rows"]
    assert [row["experiment"] for row in rows][1:] == ["twice the cells", "twice the conditions"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["predict"], "--inhibit NAME"),
        (["predict", "--inhibit", "P11"], 'Did you mean "P1"'),
        (["predict", "--inhibit", "P1", "--activate", "p1"], "both"),
        (["suggest", "--run", "3"], "1 to 2"),
        (["suggest", "-o", "p.cellwire"], ".csv"),
        (["attractors"], "pallas or factored"),
        (["explain", "P1", "P1"], "two variables"),
    ],
)
def test_bad_question_is_refused(ask, arguments, words):
    before = Path("p.cellwire").read_bytes()
    status, output, notes = ask(*arguments)
    assert (status, output, words in notes) == (2, "", True), notes
    assert Path("p.cellwire").read_bytes() == before
