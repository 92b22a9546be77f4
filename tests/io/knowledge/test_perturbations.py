import pytest

from engine.data.design import Perturbation
from engine.errors import InputError
from engine.io.knowledge.design import read_design
from engine.io.knowledge.perturbations import read_perturbations, write_perturbations
from engine.load.dataset import read_dataset

HEADER = "series,start,end,target,effect"


@pytest.fixture
def windows(read, write, series):
    def windows(rows, data=series, header=HEADER):
        return read_perturbations(write(f"{header}\n{rows}\n", "d.csv"), read(data))

    return windows


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("S2 ,0,100,,", [("s2", 0, 100)]),
        ("s2,,,g1,KO", [("s2", 0, 250, "G1", "knockout")]),
        ("s2,-60,,G1,Knock-out", [("s2", -60, 250, "G1", "knockout")]),
        (",50,,unknown,", [("s2", 50, 250), ("s10", 50, 250)]),
        ("s2,0,50,G1+G2,", [("s2", 0, 50, "G1"), ("s2", 0, 50, "G2")]),
        ("s2,,,,\ns10,0,50,NA,inhibits\ns10,0,50,,inhibits", [("s10", 0, 50, None, "inhibits")]),
    ],
)
def test_rows_are_read_as_people_type_them(windows, rows, expected):
    assert windows(rows) == tuple(Perturbation(*each) for each in expected)


def test_row_for_all_series_passes_over_those_it_misses(windows, series):
    assert windows(",200,,,", series.iloc[:-2]) == (Perturbation("s2", 200, 250),)


def test_knockouts_need_no_times_and_may_be_always_zero(windows, series):
    found = windows("s2,G3,ko", series.assign(G3=0), "series,target,effect")
    assert found == (Perturbation("s2", 0, 250, "G3", "knockout"),)


def test_times_are_converted_to_the_unit_of_the_data(windows, series):
    hours = series.rename(columns={"time": "Time (h)"})
    assert windows("s2;30min;1,5;;", hours, HEADER.replace(",", ";")) == (
        Perturbation("s2", 0.5, 1.5),
    )


def test_beside_times_with_units_a_design_has_them_too(windows, read, series, tmp_path):
    spelled = series.assign(time=series.time.astype(str) + "h")
    found = windows("s2,0,1h40min,G1,activates", spelled)
    assert found == (Perturbation("s2", 0, 100, "G1", "activates"),)
    write_perturbations(found, tmp_path / "saved.csv", read(spelled))
    assert read_perturbations(tmp_path / "saved.csv", read(spelled)) == found
    with pytest.raises(InputError, match='column "end": "2" has no unit'):
        windows("s2,0,2,,", spelled)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s2,0,50,,KO", "row 2: a knockout needs a target"),
        ("s2,100,50,,", r"row 2: the end \(50\) is not after the start \(100\)"),
        ("s2,300,400,,", 'row 2: .* outside the series "s2", which runs from 0 to 250'),
        (",300,,,", "row 2: the window lies outside"),
        ("s2,0,2h,,", 'row 2, column "end": "2h" has a unit, but'),
        ("s2,soon,50,,", 'row 2, column "start": "soon" cannot be read as a time'),
        ("s11,0,50,,", 'row 2: .* series "s11". Did you mean "s10"'),
        ("s2,0,50,G11,", 'row 2: .* gene "G11". Did you mean "G1"'),
        ("s2,0,50,G1,inhibit", 'row 2, column "effect": .* Did you mean "inhibits"'),
        ("s2,0,50,G1,ko\ns2,40,90,G1,activates", "row 3: .* contradicts d.csv, row 2"),
    ],
)
def test_bad_row_is_refused_with_its_place(windows, rows, message):
    with pytest.raises(InputError, match=f"d.csv, {message}"):
        windows(rows)


def test_misnamed_column_is_not_taken_for_the_whole_series(windows):
    with pytest.raises(InputError, match='no column "end", and "stop" is not understood'):
        windows("s2,0,50,G1", header="series,start,stop,target")


def test_design_of_the_other_kind_is_named_as_such(windows, read, write, cells):
    with pytest.raises(InputError, match="a design for single cells, and the data are time"):
        windows("PMA,G1,inhibits", header="condition,target,effect")
    with pytest.raises(InputError, match="a design for time series, and the data are single"):
        read_design(write(f"{HEADER}\ns1,0,5,PKC,\n", "d.csv"), read(cells))


def test_design_in_the_folder_is_not_taken_for_data(write, series, tmp_path):
    write(series)
    write("series,target,effect\ns2,G1,KO\n", "d.csv")
    assert "d.csv was skipped: it is a design" in read_dataset([tmp_path]).notes[0]


@pytest.mark.parametrize(
    ("treated", "other"), [("EGF-LPS", "EGF"), ("WT+LPS", "WT-LPS"), ("LPS_1", "non-LPS")]
)
def test_a_word_stands_for_the_series_that_had_it(windows, series, treated, other):
    renamed = series.assign(series=series["series"].map({"s2": treated, "s10": other}))
    assert [each.series for each in windows("LPS,0,50,,", renamed)] == [treated]
