"""Commands on a project that has no run, or a damaged one."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine.api import cellwire as api
from engine.load.stored_request import provenance_of
from engine.project.archive import read_archive, write_archive
from engine.project.checkpointer import Checkpointer
from engine.project.file import add_to_project, identity, read_contents, read_project
from engine.project.save import save_project
from engine.project.saved_inputs import SavedInputs, inputs_of_run
from tests.searching import brief_plan, simulated_cells

WORK = Path("work.cellwire")
BRIEF = "--method order --set restarts=2 --set resamples=2 --workers 1"


def saved(inputs):
    return SavedInputs(replace(inputs, provenance=provenance_of(inputs, ())), "mark", False)


@pytest.fixture
def edited(cellwire):
    """Inputs that were saved without a run, and whose files are gone."""
    cellwire("simulate snapshots -o lab --set variables=4 --set cells=60 --set treatments=2")
    Path("first.csv").write_text("source,target,rule\nP1,P2,forbidden")
    inputs = api.load("lab", prior="first.csv", variables=["P1", "P2", "P3"]).inputs
    save_project(WORK, [], (), saved(inputs), "")
    Path("lab").rename("gone")
    return inputs


@pytest.mark.parametrize(
    "line", ["export {} -o a.csv", "resume {}", "explain {} P1", "suggest {}", "compare {0} {0}"]
)
def test_project_without_a_run_says_how_to_get_one(cellwire, edited, line):
    before = WORK.read_bytes()
    status, _, said = cellwire(line.format(WORK))
    assert status == 2 and "no run yet" in said and "cellwire infer work.cellwire" in said
    assert WORK.read_bytes() == before


def test_python_loads_the_data_of_a_project_without_a_run(edited):
    with pytest.raises(api.InputError, match="no run yet"):
        api.open_project(WORK)
    ours, theirs = api.load(WORK).experiment, edited.experiment()
    assert replace(ours, data=theirs.data) == theirs and theirs.design
    np.testing.assert_equal(vars(ours.data), vars(theirs.data))


def test_search_of_a_project_uses_its_edits_and_keeps_them(cellwire, edited):
    Path("second.csv").write_text("source,target,rule\nP2,P3,required")
    assert cellwire(f"infer {WORK} --prior second.csv {BRIEF} -o {WORK}")[0] == 0
    assert cellwire(f"infer gone {BRIEF} -o {WORK}")[0] == 0
    first, second = (run.experiment for run in read_project(WORK))
    assert (first.data.variables, first.design) == (edited.variables, edited.design)
    assert [edge.rule for edge in first.prior.edges] == ["forbidden", "required"]
    assert len(second.data.variables) == 4
    inputs = read_contents(WORK).inputs.inputs
    assert (inputs.variables, inputs.prior) == (edited.variables, edited.prior)
    assert "3 variables" in cellwire(f"inspect {WORK}")[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("gone", "by itself"),
        ("--keep P9", '"keep" cannot be changed'),
        ("--method factored", "holds snapshots"),
        ("--prior second.csv", "contradicts the prior"),
    ],
)
def test_what_a_project_cannot_take_is_refused(cellwire, edited, options, cause):
    Path("second.csv").write_text("source,target,rule\nP1,P2,required")
    status, _, said = cellwire(f"infer {WORK} {options} -o edges.csv")
    assert status == 2 and cause in said


def test_older_project_finds_its_whole_list_of_regulators_while_that_is_unchanged(cellwire, edited):
    Path("list.txt").write_text("P1\nP4\n")
    cellwire(f"infer gone --variables P1,P2,P3 --regulators list.txt {BRIEF} -o {WORK}")
    document = read_archive(WORK)
    del document["runs"][0]["provenance"]["prior"], document["inputs"]
    write_archive(document | {"format": 2}, WORK)
    assert api.load(WORK).inputs.regulators == ("P1", "P4")
    Path("list.txt").write_text("P1\nP4\nP2\n")
    assert api.load(WORK).inputs.regulators == ("P1",)


@pytest.fixture
def stopped(cellwire):
    """Three unfinished runs of different data, each with a recovery file."""
    for seed in range(3):
        plan = brief_plan(simulated_cells(seed, variables=4, cells=40)[0], "order")
        checkpointer = Checkpointer(plan, WORK.absolute())
        updates = checkpointer.updates()
        next(updates)
        checkpointer.checkpoint()
        updates.close()
        checkpointer.close()
    return read_project(WORK)


def spoil(values):
    whole = WORK.read_bytes()
    at = whole.index(values[0, 0].tobytes())
    WORK.write_bytes(whole[:at] + bytes(8) + whole[at + 8 :])
    return WORK.read_bytes()


def test_damage_to_one_run_leaves_the_others_and_is_never_written_over(cellwire, stopped):
    before = spoil(stopped[1].experiment.data.values)
    for line in (
        f"export {WORK} -o a.csv",
        f"compare {WORK}:1 {WORK}:3",
        f"explain {WORK} P1",
        f"infer {WORK} --method order --workers 1 --time-limit 1e-9 -o c.csv",
        f"resume {WORK} --run 1 --workers 1 -o new.cellwire",
    ):
        status, _, said = cellwire(line)
        assert status == 0 and "run 2 cannot be read" in said
    assert read_project(Path("new.cellwire"))[0].finished
    for line in (
        f"export {WORK} --run 2 -o b.csv",
        f"resume {WORK}",
        f"resume new.cellwire -o {WORK} --force",
    ):
        status, _, said = cellwire(line)
        assert status == 2 and "run 2 cannot be read" in said
    with pytest.warns(UserWarning, match="run 2 cannot be read"):
        result = api.open_project(WORK, 3)
    with pytest.raises(api.InputError, match="another name"):
        result.save(WORK)
    assert WORK.read_bytes() == before


def test_damaged_recovery_file_costs_no_other_run(cellwire, stopped):
    Path(f"work.{stopped[0].run_id}.recovery").write_text("half")
    assert cellwire(f"export {WORK} -o a.csv")[0] == 0


def test_wrong_bytes_in_any_one_entry_cost_at_most_the_run_that_it_belongs_to(stopped):
    whole, rng = WORK.read_bytes(), np.random.default_rng(0)
    owners = list(map(str, json.loads(zipfile.ZipFile(WORK).read("project.json"))["runs"]))
    for entry in zipfile.ZipFile(WORK).infolist():
        start = entry.header_offset + 30 + len(entry.filename)
        at = start + int(rng.integers(entry.compress_size))
        WORK.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        expected = [entry.filename not in each for each in owners]
        if any(expected):
            contents = read_contents(WORK)
            assert list(map(bool, contents.runs)) == expected
            assert bool(contents.damage) is not all(expected)


def test_removing_a_run_takes_its_checkpoints_but_not_those_of_a_copy(stopped):
    first, second, third = stopped
    add_to_project(stopped, Path("copy.cellwire"))
    Path(f"work.{first.run_id}.recovery").rename(f"copy.{first.run_id}.recovery")
    Path(f"work.{second.run_id}.recovery").rename(f"old name.{second.run_id}.recovery")
    ours = saved(inputs_of_run(third, WORK))
    save_project(WORK, [], {identity(first), identity(second)}, ours, "")
    left = {path.name for path in Path().glob("*.recovery")}
    assert left == {f"copy.{first.run_id}.recovery", f"work.{third.run_id}.recovery"}
    assert [run.run_id for run in read_project(WORK)] == [third.run_id]
