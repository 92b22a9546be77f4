import numpy as np
import pytest

from engine.data.design import Intervention, controls_of, targeted
from engine.errors import InputError
from engine.io.knowledge.design import read_design, write_design
from engine.load.load import load
from engine.load.request import LoadRequest


def test_names_match_whatever_their_case_spaces_and_order(read, write, cells):
    path = write("Drugs\nEffect;Target;Condition\nActivates;pkc ;pma 5  µM\n;;control\n", "d.csv")
    assert read_design(path, read(cells)) == (Intervention("PMA 5 µM", "PKC", "activates"),)


def test_written_design_reads_back(read, cells, tmp_path):
    design = (
        Intervention("+LPS", "PKA", "inhibits", "abundance"),
        Intervention("+LPS", "PKC", "activates"),
    )
    write_design(design, tmp_path / "d.csv")
    assert read_design(tmp_path / "d.csv", read(cells.assign(condition="+LPS"))) == design


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("control,PKCa,inhibits", 'row 2: .* "PKCa". Did you mean "PKC"'),
        ("contol,PKC,inhibits", 'row 2: .* Did you mean "control"'),
        ("control,PKC,inhibit", 'row 2, column "effect": .* Did you mean "inhibits"'),
        ("control,,inhibits", 'row 2, column "target": the cell is empty'),
        ("control,PKC,inhibits\ncontrol,pkc,activates", "row 3: .* contradicts d.csv, row 2"),
    ],
)
def test_bad_row_is_refused_with_its_place(read, write, cells, rows, message):
    with pytest.raises(InputError, match=f"d.csv, {message}"):
        read_design(write(f"condition,target,effect\n{rows}\n", "d.csv"), read(cells))


def test_other_table_and_series_data_are_refused(read, write, cells, series):
    path = write("drug,target\nPMA,PKC\n", "d.csv")
    with pytest.raises(InputError, match="needs the columns condition, target, effect"):
        read_design(path, read(cells))
    with pytest.raises(InputError, match="single cells only"):
        read_design(path, read(series))


@pytest.fixture
def tubes(read, cells):
    return read(cells.assign(condition=np.resize(["control", "PMA", "LY", "SRC"], len(cells))))


def test_controls_and_unmeasured_targets_are_read_and_written(tubes, write, tmp_path):
    rows = "PMA,PKC,activates,Control,\nPMA,PKA,activates,,\nLY,PI3K,inhibits,PMA,FALSE\n"
    rows += "SRC,,,control,\ncontrol,,,control,\n"
    design = read_design(write(f"condition,target,effect,control,measured\n{rows}", "d.csv"), tubes)
    assert targeted(design) == (
        Intervention("PMA", "PKC", "activates", control="control"),
        Intervention("PMA", "PKA", "activates", control="control"),
        Intervention("LY", "PI3K", "inhibits", control="PMA", measured=False),
    )
    assert controls_of(design) == {"PMA": "control", "LY": "PMA", "SRC": "control"}
    write_design(design, tmp_path / "again.csv")
    assert read_design(tmp_path / "again.csv", tubes) == design


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("PMA,PKC,activates,contol,", 'row 2, column "control": .* Did you mean "control"'),
        ("PMA,PKC,activates,LY,\nPMA,,,SRC,", 'row 3: "PMA" has the control "SRC" here, and "LY"'),
        ("LY,PI3K,inhibits,,", 'row 2: .* write false in a column "measured"'),
        ("LY,PI3K,inhibits,,maybe", 'row 2, column "measured"'),
    ],
)
def test_bad_control_or_target_is_refused(tubes, write, rows, message):
    with pytest.raises(InputError, match=message):
        read_design(write(f"condition,target,effect,control,measured\n{rows}\n", "d.csv"), tubes)


def test_table_of_controls_in_the_folder_joins_the_design(cells, tmp_path):
    cells = cells.assign(condition=np.resize(["rest", "PMA", "SRC"], len(cells)))
    cells.to_csv(tmp_path / "cells.csv", index=False)
    (tmp_path / "design.csv").write_text("condition,target,effect\nPMA,PKC,activates\n")
    (tmp_path / "controls.csv").write_text("condition,control\nPMA,rest\nSRC,rest\n")
    design = load(LoadRequest((tmp_path,))).design
    assert targeted(design) == (Intervention("PMA", "PKC", "activates", control="rest"),)
    assert controls_of(design) == {"PMA": "rest", "SRC": "rest"}

    (tmp_path / "controls.csv").write_text("condition,control\nPMA,untreated\n")
    inputs = load(LoadRequest((tmp_path,)))
    assert not controls_of(inputs.design) and "controls in the folder" in inputs.remarks[0]
