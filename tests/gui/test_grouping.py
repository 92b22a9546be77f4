import shutil
from pathlib import Path

import pytest

from engine.data.design import controls_of
from gui.data.group_dialog import GroupDialog
from gui.session.stored import read_run
from tests.io.cytometry.writing import plate
from tests.lab import EVENTS, write_tubes

NAMES = ("D1_rest_001", "D1_drug_002", "D2_rest_003", "D2_drug_004", "Unstained")


@pytest.fixture
def folder(user, tmp_path):
    folder = write_tubes(tmp_path / "tubes", NAMES)
    (folder / "plan.csv").write_text("condition,target,effect\nD1_drug_002,Mek-A,inhibits\n")
    user.drop(folder)
    return folder


def grouping(user, window):
    window.commands["group_files"].trigger()
    user.wait(lambda: any(each.isVisible() for each in window.findChildren(GroupDialog)))
    return next(each for each in window.findChildren(GroupDialog) if each.isVisible())


def save(user, window, dialog, path):
    user.click(dialog.save_button)
    user.name_file(path, settle=False)
    user.wait(lambda: window.session.inputs.choices.samples == path)
    user.settle()


def test_replicates_are_grouped_by_their_names_and_keep_their_targets(user, window, folder):
    assert "2 conditions" in window.dataset.grouping.label.text()
    save(user, window, grouping(user, window), folder / "samples.csv")
    inputs = window.session.inputs
    assert inputs.dataset.data.conditions == ("drug", "rest")
    assert [(each.condition, each.target) for each in inputs.design] == [("drug", "Mek-A")]
    assert not inputs.remarks
    assert window.dataset.grouping.isHidden()


def test_donors_and_groups_outlast_a_new_grouping(user, window, tmp_path):
    folder = write_tubes(tmp_path / "tubes", NAMES[:4])
    rows = [f"{name},{name[3:7]},{name[:2]},{'ab'[at // 2]}" for at, name in enumerate(NAMES[:4])]
    (folder / "key.csv").write_text("\n".join(["sample,condition,donor,group", *rows]))
    user.drop(folder)
    assert "2 donors" in window.dataset.summary.text()
    save(user, window, grouping(user, window), tmp_path / "again.csv")
    data = window.session.inputs.dataset.data
    assert (data.donors, data.groups) == (("D1", "D2"), ("a", "b"))


def test_selected_files_take_the_typed_condition_and_an_empty_one_leaves_out(user, window, folder):
    dialog = grouping(user, window)
    dialog.table.topLevelItem(2).setSelected(True)
    user.type(dialog.name, "U0126")
    dialog.table.setCurrentItem(dialog.table.topLevelItem(3))
    dialog.name.selectAll()
    dialog.name.del_()
    save(user, window, dialog, folder / "samples.csv")
    data = window.session.inputs.dataset.data
    assert (data.conditions, len(data.values)) == (("U0126", "rest"), 3 * EVENTS)


@pytest.mark.parametrize("moved", [False, True])
def test_a_project_can_be_read_in_another_way_while_its_files_stay(
    scripted, user, window, folder, tmp_path, moved
):
    scripted.ends = True
    user.search_to_the_end()
    window.commands["save_project"].trigger()
    user.name_file(tmp_path / "study.cellwire")
    if moved:
        shutil.rmtree(folder)
    window.session.open_inputs(read_run(tmp_path / "study.cellwire").inputs)
    assert window.commands["edit_gates"].isEnabled() is not moved
    if not moved:
        save(user, window, grouping(user, window), folder / "samples.csv")
        assert window.session.inputs.design[0].condition == "drug"
        assert window.session.inputs.provenance is None


def test_selected_conditions_get_and_lose_a_target_together(user, window, folder):
    tab = window.dataset.conditions
    window.dataset.reveal_design()
    before = window.session.inputs.design
    tab.table.topLevelItem(2).setSelected(True)
    user.click(tab.add_button)
    (row,) = tab.rows
    user.pick(row.target, "Erk-A")
    added = {(each.condition, each.target) for each in window.session.inputs.design[1:]}
    assert added == {("D1_drug_002", "Erk-A"), ("D2_drug_004", "Erk-A")}
    user.click(tab.rows[0].remove)
    assert window.session.inputs.design == before


def test_files_opened_by_a_relative_path_are_known_by_their_whole_one(
    user, window, folder, monkeypatch
):
    monkeypatch.chdir(folder.parent)
    window.open([Path(folder.name)])
    user.settle()
    assert window.session.inputs.dataset.files[0].parent == folder


def test_matched_control_outlasts_edits_of_the_targets(user, window, folder):
    tab = window.dataset.conditions
    window.dataset.reveal_design()
    condition, control = (tab.table.topLevelItem(at).text(0) for at in (0, 1))
    tab.table.setCurrentItem(tab.table.topLevelItem(0))
    user.pick(tab.control, control)
    user.click(tab.add_button)
    user.pick(tab.rows[0].effect, "activates")
    while tab.rows:
        assert controls_of(window.session.inputs.design) == {condition: control}
        user.click(tab.rows[0].remove)
    assert controls_of(window.session.inputs.design) == {condition: control}
    user.pick(tab.control, "none declared")
    assert not controls_of(window.session.inputs.design)


def test_wells_of_one_file_are_grouped(user, window, tmp_path):
    user.drop(plate(tmp_path / "p.fcs", *({"$WELLID": well} for well in ("A01", "A02", "A03"))))
    dialog = grouping(user, window)
    assert list(dialog.conditions) == ["A01", "A02", "A03"]
    dialog.name.textEdited.emit("A02")
    save(user, window, dialog, tmp_path / "samples.csv")
    data = window.session.inputs.dataset.data
    assert data.conditions == ("A02", "A03") and data.has_replicates
