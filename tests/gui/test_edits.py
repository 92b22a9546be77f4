"""A project holds what the window shows: the user's edits, and no run that was removed."""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine.cli.parser import run_command
from engine.data.design import Intervention, Perturbation
from engine.data.prior import KnownEdge
from engine.data.read_options import Gate
from engine.project.file import add_to_project, read_project
from tests.lab import write_tubes

DESIGN = (Intervention("drug", "Mek", "inhibits", control="control"),)
CHOICES = ("variables", "design", "perturbations", "prior", "regulators", "transform", "choices")


def written(path, text):
    path.write_text(text)
    return path


def save(user, path):
    user.window.commands["save_project_as"].trigger()
    user.name_file(path)


def save_again(user):
    user.window.commands["save_project"].trigger()
    user.settle()


def remove(user, run):
    user.window.runs.panel.chosen.emit(run)
    user.settle()
    user.window.commands["remove_run"].trigger()
    user.settle()


def reopened(another, path):
    (user := another()).drop(path)
    return user


def choices(user):
    return {name: getattr(user.window.session.inputs, name) for name in CHOICES}


def rules(user):
    return {(e.source, e.target, e.rule) for e in user.window.session.inputs.prior.edges}


def unpacked(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.fixture
def quick(scripted, user, cells):
    """A user with open data, whose searches end at once."""
    scripted.ends = True
    user.drop(cells)
    return user


@pytest.fixture
def private(tmp_path):
    (folder := tmp_path / "embargoed").mkdir()
    values = np.random.default_rng(1).lognormal(size=(300, 3)).astype(str)
    rows = [",".join([f"patient{n % 2}", *row]) for n, row in enumerate(values)]
    return written(folder / "trial.csv", "\n".join(["condition,Xa1,Xb2,Xc3", *rows]))


@pytest.mark.parametrize("searched", [False, True])
def test_edits_come_back_without_the_files(quick, window, another, cells, tmp_path, searched):
    if searched:
        quick.search_to_the_end()
    quick.drop(prior := written(tmp_path / "prior.csv", "source,target,rule\nRaf,Erk,forbidden"))
    edits = {"variables": ("Raf", "Mek"), "regulators": ("Raf", "Erk"), "transform": "none"}
    window.session.update_inputs(design=DESIGN, **edits)
    window.session.set_plan(replace(window.session.plan, run_changes={"seed": 7, "cluster": "x:1"}))
    save(quick, path := tmp_path / "work.cellwire")
    cells.unlink(), prior.unlink()
    other = reopened(another, path)
    assert choices(other) == choices(quick) and rules(other) == {("Raf", "Erk", "forbidden")}
    assert other.window.session.plan.run_changes == {"seed": 7}
    assert len(other.window.session.runs) == bool(other.run) == searched
    assert other.window.close()


def test_reopened_run_does_not_pass_for_outdated(quick, window, another, tmp_path):
    quick.drop(written(tmp_path / "prior.csv", "source,target,rule\nRaf,Erk,forbidden"))
    quick.search_to_the_end()
    save(quick, path := tmp_path / "work.cellwire")
    quick.drop(path)
    for user in (quick, reopened(another, path)):
        user.wait(lambda user=user: user.network)
        assert not user.window.network.stale.isVisible()


def test_gates_and_grouping_come_back_without_the_files(user, window, another, tmp_path):
    user.drop(folder := write_tubes(tmp_path / "tubes"))
    lines = [f"{file.name},pooled" for file in window.session.inputs.dataset.files]
    user.drop(written(tmp_path / "sheet.csv", "\n".join(["file,condition", *lines])))
    gate = Gate("FSC-A", "SSC-A", ((45e3, 45e3), (92e3, 45e3), (92e3, 92e3), (45e3, 92e3)))
    window.reread_wanted.emit(lambda old: replace(old, gates=(gate,)))
    user.settle()
    assert not window.close()
    assert "the gates and sample sheet of" in user.answer("Save project…")
    user.name_file(path := tmp_path / "work.cellwire")
    user.wait(lambda: not window.isVisible())
    assert reopened(another, path).window.commands["edit_gates"].isEnabled()
    shutil.rmtree(folder)
    inputs = reopened(another, path).window.session.inputs
    assert (inputs.choices.gates, inputs.dataset.data.conditions) == ((gate,), ("pooled",))
    np.testing.assert_equal(vars(inputs.dataset.data), vars(window.session.inputs.dataset.data))


def test_windows_and_choices_that_no_search_could_use_come_back(user, window, another, tmp_path):
    assert run_command(["simulate", "series", "-o", str(tmp_path / "genes")]) == 0
    user.drop(tmp_path / "genes")
    name = window.session.inputs.dataset.data.names[0]
    windows = (Perturbation(name, 1.0, 3.0, "G1", "knockout"),)
    window.session.update_inputs(perturbations=windows, variables=(), regulators=())
    save(user, tmp_path / "work.cellwire")
    assert choices(reopened(another, tmp_path / "work.cellwire")) == choices(user)


def test_closing_and_opening_ask_about_edits(quick, window, private, tmp_path):
    save(quick, project := tmp_path / "before.cellwire")
    window.session.update_inputs(design=DESIGN)
    for leave in (window.close, lambda: quick.drop(private), lambda: quick.drop(project)):
        leave()
        assert "the design of cells.csv" in quick.answer("Cancel")
        quick.settle()
        assert window.isVisible() and window.session.inputs.design == DESIGN
    quick.drop(private)
    quick.answer("Discard and open")
    quick.wait(lambda: window.session.inputs.variables[0] == "Xa1")
    assert window.close()


def test_edit_that_is_taken_back_is_not_asked_about(quick, window):
    window.session.update_inputs(design=DESIGN)
    window.session.update_inputs(design=())
    assert window.close()


def test_closing_asks_about_the_name_and_edits_of_a_quick_run(quick, window, private):
    window.session.update_inputs(design=DESIGN)
    quick.search_to_the_end()
    window.runs.panel.table.topLevelItem(0).setText(0, "Mine")
    quick.drop(private)
    assert "Mine keeps them" in quick.answer("Open")
    quick.settle()
    assert not window.close()
    assert "the design and name of Mine" in quick.answer("Cancel")


def test_saved_edits_give_way_to_others_only_when_asked(quick, window, another, private, tmp_path):
    window.session.update_inputs(design=DESIGN)
    save(quick, path := tmp_path / "work.cellwire")
    quick.drop(private)
    quick.search_to_the_end()
    for answer, design in (("Keep them", DESIGN), ("Replace them", ())):
        window.session.update_inputs(transform="none" if answer == "Replace them" else "auto")
        save_again(quick)
        assert "cells.csv" in quick.answer(answer)
        quick.settle()
        session = reopened(another, path).window.session
        assert (session.inputs.design, len(session.runs)) == (design, 1)


def test_window_without_edits_leaves_those_of_another(quick, window, another, tmp_path):
    save(quick, path := tmp_path / "work.cellwire")
    other = reopened(another, path)
    other.window.session.update_inputs(design=DESIGN)
    save_again(other)
    quick.search_to_the_end()
    save_again(quick)
    session = reopened(another, path).window.session
    assert (session.inputs.design, len(session.runs)) == (DESIGN, 1)


def test_second_prior_adds_to_the_first_unless_it_contradicts(quick, window, tmp_path):
    for name, row in (("first", "Raf,Mek,required"), ("second", "Mek,Erk,inhibits")):
        quick.drop(written(tmp_path / f"{name}.csv", f"source,target,rule\n{row}"))
    both = {("Raf", "Mek", "required"), ("Mek", "Erk", "inhibits")}
    assert rules(quick) == both
    quick.drop(written(tmp_path / "third.csv", "source,target,rule\nRaf,Mek,forbidden"))
    text = quick.answer()
    assert "third.csv" in text and "Raf → Mek contradicts the prior" in text
    quick.search_to_the_end()
    assert rules(quick) == both and len(quick.run.provenance.options.priors) == 2


def test_prior_added_to_imposed_rules_does_not_pass_for_its_file(quick, window, tmp_path):
    imposed = replace(window.session.inputs.prior, edges=(KnownEdge("Raf", "Mek", "required"),))
    window.session.update_inputs(prior=imposed)
    quick.drop(written(tmp_path / "prior.csv", "source,target,rule\nMek,Erk,inhibits"))
    quick.search_to_the_end()
    assert len(rules(quick)) == 2 and quick.run.provenance.options.edited


def test_run_from_the_command_line_has_its_whole_prior(scripted, user, window, cells, tmp_path):
    scripted.ends = True
    prior = written(tmp_path / "prior.csv", "source,target,rule\nErk,<b>Akt</b>,forbidden")
    listed = written(tmp_path / "regulators.txt", "Raf\n<b>Akt</b>\n")
    options = "--variables", "Raf,Mek,Erk", "--prior", prior, "--regulators", listed
    path = tmp_path / "work.cellwire"
    assert run_command(list(map(str, ("infer", cells, *options, "-o", path)))) == 0
    prior.unlink(), listed.unlink()
    user.drop(path)
    assert window.session.inputs.regulators == ("Raf", "<b>Akt</b>")
    assert rules(user) == {("Erk", "<b>Akt</b>", "forbidden")}


@pytest.mark.parametrize("anew", [False, True])
def test_removed_run_leaves_no_byte_behind(quick, window, another, private, tmp_path, anew):
    quick.search_to_the_end()
    quick.drop(private)
    quick.search_to_the_end()
    window.runs.panel.table.topLevelItem(1).setText(0, "Unpublished")
    save(quick, path := tmp_path / "work.cellwire")
    user, run = reopened(another, path) if anew else quick, quick.run
    recovery = written(tmp_path / f"work.{run.latest.run_id}.recovery", "its checkpoint")
    traces = ["Unpublished", "embargoed", "trial.csv", "patient0", "Xb2", run.latest.run_id]
    traces = [*map(str.encode, traces), run.inputs.dataset.data.values[0, 0].tobytes()]
    assert all(trace in unpacked(path) for trace in traces)
    remove(user, user.run)
    save_again(user)
    assert [trace for trace in traces if trace in unpacked(path)] == []
    assert [run.name for run in read_project(path)] == ["Run 1"] and not recovery.exists()


def test_removed_run_takes_its_prior_file_and_its_copy_of_the_data_along(
    scripted, user, cells, private, tmp_path
):
    scripted.ends, path = True, tmp_path / "work.cellwire"
    prior = written(private.with_name("hunch.csv"), "source,target,rule\nRaf,Erk,forbidden")
    for data in ([shutil.copy(cells, private)], [cells], [cells, "--prior", prior]):
        assert run_command(list(map(str, ("infer", *data, "-o", path)))) == 0
    user.drop(path)
    first, _, third = user.window.session.runs
    for run in (third, first):
        remove(user, run)
        save_again(user)
        assert b"hunch" not in unpacked(path)
    assert b"embargoed" not in unpacked(path) and len(read_project(path)) == 1


def test_removal_is_asked_about_and_spares_a_run_added_meanwhile(quick, window, cells, tmp_path):
    quick.search_to_the_end()
    save(quick, path := tmp_path / "work.cellwire")
    remove(quick, quick.run)
    assert run_command(["infer", str(cells), "--seed", "5", "-o", str(path)]) == 0
    assert not window.close()
    assert "the removal of Run 1 from work.cellwire" in quick.answer("Cancel")
    for _ in range(2):
        save_again(quick)
        assert [run.seed for run in read_project(path)] == [5]


def test_no_table_is_saved_over_a_project(quick, window, tmp_path):
    window.session.update_inputs(design=DESIGN)
    window.commands["save_design"].trigger()
    quick.name_file(path := tmp_path / "work.cellwire")
    assert "project's name" in quick.answer() and not path.exists()


def test_removal_that_was_given_up_never_happens(quick, tmp_path):
    quick.search_to_the_end()
    save(quick, other := tmp_path / "other.cellwire")
    quick.search_to_the_end()
    save(quick, path := tmp_path / "work.cellwire")
    remove(quick, quick.run)
    quick.drop(other)
    assert "the removal of Run 2" in quick.answer("Discard and open")
    quick.settle()
    save(quick, path)
    assert len(read_project(path)) == 2


@pytest.mark.parametrize("later", [{"method": "later"}, {"settings": {"later": 1}}])
def test_run_that_cannot_be_shown_is_named_and_kept(quick, another, tmp_path, later):
    quick.search_to_the_end()
    results = [replace(quick.run.result(), run_id="other", **later), quick.run.result()]
    add_to_project(results, path := tmp_path / "work.cellwire")
    other = reopened(another, path)
    assert "run 1 cannot be shown" in other.answer()
    save_again(other)
    assert (len(other.window.session.runs), len(read_project(path))) == (1, 2)


def test_damaged_run_is_named_and_never_written_over(quick, window, another, tmp_path):
    quick.search_to_the_end()
    quick.search_to_the_end()
    window.runs.panel.table.topLevelItem(0).setText(0, "Mine")
    save(quick, whole := tmp_path / "whole.cellwire")
    path = Path(shutil.copy(whole, tmp_path / "work.cellwire"))
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(path, "w") as new:
        document = json.loads(old.read("project.json"))
        document["runs"][0]["network"] = None
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "project.json" else old.read(name))
    before, other = path.read_bytes(), reopened(another, path)
    assert 'run 1 ("Mine") cannot be read' in other.answer()
    assert [run.name for run in other.window.session.runs] == ["Run 2"]
    save_again(other)
    assert "run 1" in other.answer("Save elsewhere…")
    other.name_file(tmp_path / "rest.cellwire")
    assert path.read_bytes() == before and len(read_project(tmp_path / "rest.cellwire")) == 1
