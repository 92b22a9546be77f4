"""What instruments and other programs add to a table is not taken for measurements."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from engine.api.data import load
from engine.cli.parser import run_command
from engine.data.dataset import AmbiguousError
from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.load.dataset import read_dataset
from engine.notes import with_code

READINGS = "0:00:00,30.0,0.11,0.21,0.31\n0:10:00,30.1,0.14,0.25,0.3\n0:20:00,30.0,0.19,0.22,0.36\n"
TABLE = "Time,T° 600,A1,A2,A3\n" + READINGS
PLATE = "".join(f"{row}{',0.5' * 12}\n" for row in "ABCDEFGH")
LONG_READ = "".join(f"{at // 60}:{at % 60:02}:00,30,{at},{at % 7},{at % 9}\n" for at in range(250))


@pytest.mark.parametrize(
    "word", ["OVRFLW", "OVER", "overflow", "#SAT", "?????", "#DIV/0!", "No Ct"]
)
@pytest.mark.parametrize("layout", ["wide", "long", "transposed"])
def test_failed_readings_are_missing_and_counted(read, series, word, layout):
    series.loc[[0, 3, 4, 5, 6, 7, 8], "G2"] = np.nan
    table = series.astype(object).fillna(word)
    if layout == "transposed":
        dataset = read(table.T.to_csv(header=False))
    else:
        dataset = read(table if layout == "wide" else table.melt(["series", "time"]))
    assert_array_equal(dataset.data.values, series.iloc[:, 2:])
    assert with_code(dataset.notes, "failed_readings")[0].values == {"words": [word], "count": 7}


def test_typo_beside_failed_readings_is_what_is_refused(read, series):
    table = series.astype(object)
    table.loc[[1, 5], "G2"] = "OVRFLW", "1..2"
    with pytest.raises(InputError, match=r'row 7, column "G2": "1\.\.2"'):
        read(table)


@pytest.mark.parametrize(
    "name",
    ["T° GFP:485,528", "T∞ 600", "Temp. [°C]", "Temperature(¡C)", "temp", "CO2 %", "Cycle Nr."],
)
def test_instruments_records_are_left_out_unless_kept(write, series, name):
    path = write(series.assign(**{name: np.resize([36.9, 37, 37.1, 37, 36.8], 12)}))
    assert [each.column for each in read_dataset([path]).left_out] == [name]
    assert name in read_dataset([path], ReadOptions(keep=(name,))).data.variables


def test_genes_named_like_records_are_kept(read, series):
    names = {"G1": "T", "G2": "Tempo", "G3": "cycle"}
    assert read(series.rename(columns=names)).data.variables == tuple(names.values())


def test_run_that_was_stopped_early_has_no_more_points(read):
    assert read(TABLE + "0:00:00,,,,\n" * 5).data.times.tolist() == [0, 10, 20]


@pytest.mark.parametrize(
    "content",
    [
        "Software Version,3.0.1\n\nReader Type:,Synergy H1\n\nProcedure Details\n\n600\n\n" + TABLE,
        "Application: Tecan i-control\n\nCycle Nr.,Time [s],Temp. [°C],A1,A2\n1,0,37,1,2\n",
        "Cycle Nr.,1,2,3\nTime [s],0,600,1200\nTemp. [°C],37,37,37\nA1,1,2,4\nA2,3,1,2\n",
        "##BLOCKS= 1\nPlate:,Plate1,1.3,TimeFormat,Kinetic\n" + TABLE + "~End\n",
        "Well Row,Well Col,Content,Raw Data (600),Raw Data (600)\n,,Time,0 h,1 h\nA,1,X1,1,2\n",
        f"Results\n,{','.join(map(str, range(1, 13)))}\n{PLATE}",
        TABLE + "\nGFP\n\n" + TABLE.replace("600", "GFP"),
        f"Time,T° 600,A1,A2,A3\n{LONG_READ}\nTime,T° GFP,A1,A2,A3\n{LONG_READ}",
    ],
    ids=["Gen5", "Tecan", "Tecan bare", "SoftMax", "BMG", "plate", "two reads", "two long reads"],
)
@pytest.mark.parametrize("separator", ",\t;")
def test_plate_readers_reports_are_refused_with_what_to_export(read, content, separator):
    with pytest.raises(InputError, match=r'data\.csv.*plate reader.*Export.*column "time"'):
        read(content.replace(",", separator), encoding="utf-16")


@pytest.mark.parametrize("seed", range(4))
def test_midas_reads_back_equal(read, series, seed):
    times = ["DA:ALL"] if seed % 2 else ["DA:G1", "DA:G2", "DA:G3"]
    table = series.iloc[:, 2:].add_prefix("DV:").assign(**dict.fromkeys(times, series.time))
    treated = (series.series == "s10").astype(int)
    table = table.assign(**{"TR:HepG2:CellLine": 1, "TR:EGF:Stimuli": 1, "TR:MEKi": treated * 10})
    data = read(table.sample(frac=1, random_state=seed)).data
    assert (data.names, data.variables) == (("MEKi 10", "untreated"), ("G1", "G2", "G3"))
    assert_array_equal(data.values, np.roll(series.iloc[:, 2:], 6, axis=0))
    assert_array_equal(data.times, series.time)


def test_midas_row_of_several_times_is_refused(read):
    with pytest.raises(InputError, match=r'row 3, column "DA:b".*MIDAS'):
        read("TR:x,DA:a,DA:b,DV:a,DV:b\n1,0,0,1,2\n1,5,9,3,1\n")


@pytest.mark.parametrize("mark", [-999, -9999, -99.9])
def test_number_that_stands_for_missing_is_missing(read, cells, mark):
    cells.loc[[3, 400], "pmek"] = np.nan
    dataset = read(cells.fillna(mark))
    assert_array_equal(dataset.data.values, cells.iloc[:, :4])
    assert with_code(dataset.notes, "missing_marks")[0].values["names"] == ["pmek"]


def test_compensated_value_that_happens_to_be_such_a_number_stays(read, cells):
    cells.loc[[3, 400], "pmek"] = -999, -640
    assert_array_equal(read(cells).data.values, cells.iloc[:, :4])


@pytest.mark.parametrize(("separator", "mark"), [(";", "."), ("\t", "."), (";", ","), ("\t", ",")])
def test_marks_among_whole_counts_are_asked_about(write, separator, mark):
    counts = np.random.default_rng(0).integers(100, 3000, (12, 3))
    rows = [[str(at), *(f"{n:_}".replace("_", mark) for n in row)] for at, row in enumerate(counts)]
    path = write("\n".join(map(separator.join, [["time", "a", "b", "c"], *rows])))
    with pytest.raises(AmbiguousError, match="between the thousands"):
        read_dataset([path])
    grouping, parting = ("comma", "point") if mark == "." else ("point", "comma")
    assert_array_equal(read_dataset([path], ReadOptions(decimal=grouping)).data.values, counts)
    small = np.where(counts < 1000, counts, counts / 1000)
    assert_array_equal(read_dataset([path], ReadOptions(decimal=parting)).data.values, small)


def test_three_decimals_throughout_are_decimals(read):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (10, 2)).round(3), columns=[*"ab"])
    labelled = table.assign(time=[0, 50, 100, 150, 200] * 2, dose=np.repeat([50, 100], 5))
    assert_array_equal(read(labelled, float_format="%.3f", sep=";").data.values, table)
    counted = labelled.assign(reads=np.arange(10) * 37 % 100 + 200)
    assert_array_equal(read(counted, float_format="%.3f").data.values[:, :2], table)


def test_units_may_stand_above_an_empty_row(read):
    assert read("Time,a,b\nh,-,-\n\n0,1,2\n1,3,1\n").time_scale.minutes == 60


def test_tidy_table_with_a_plate_readers_labels_is_read(read, series):
    table = series.rename(columns={"series": "Well"})
    table.insert(1, "Content", "Sample")
    assert read(table).data.names == ("s2", "s10")


def test_python_names_the_option_and_obeys_it():
    table = pd.DataFrame({"time": ["0:00", "0:30", "1:00", "2:00"], "a": [1, 4, 2, 3.5]})
    table["b"] = 7, 1, 3, 2
    with pytest.raises(InputError, match='clock="hours" or clock="minutes"'):
        load(table)
    assert load(table, clock="minutes").table.index[-1] == ("data", 2)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("both", lambda t: t.praf + t.pmek),
        ("A", lambda t: t.iloc[:, :4].sum(axis=1)),
        ("M", lambda t: t.iloc[:, :3].mean(axis=1).round(2)),
        ("praf-pmek", lambda t: t.praf - t.pmek),
    ],
)
def test_computed_column_is_left_out_unless_kept(write, cells, name, make):
    table = cells.copy()
    table.insert(0, name, make(cells))
    dataset = read_dataset([path := write(table)])
    assert [each.column for each in dataset.left_out] == [name]
    assert name in with_code(dataset.notes, "computed_column")[0]
    assert name in read_dataset([path], ReadOptions(keep=(name,))).data.variables


def test_shares_of_a_whole_are_named_and_kept(read, cells):
    values = cells.iloc[:, :4]
    dataset = read(values.div(values.sum(axis=1), axis=0))
    assert not dataset.left_out and with_code(dataset.notes, "computed_column")


def test_command_line_names_the_option_and_obeys_it(shared_data, tmp_path, capsys):
    path, tidy = shared_data.parent / "cases" / "more" / "points.csv", tmp_path / "tidy.csv"
    assert run_command(["inspect", str(path)]) == 2
    assert "--set decimal=comma" in " ".join(capsys.readouterr().err.split())
    assert run_command(["inspect", str(path), "--set", "decimal=comma", "--tidy", str(tidy)]) == 0
    assert pd.read_csv(tidy).recA[:2].tolist() == [954, 1478]


def test_shared_wells_and_sentinel(shared_data):
    folder = shared_data.parent / "cases" / "more"
    wells = read_dataset([folder / "wells.csv"]).data
    assert (wells.names, wells.variables) == (("dose 0", "dose 10", "dose 100"), ("lexA", "recA"))
    assert np.isnan(read_dataset([folder / "sentinel.csv"]).data.values).sum() == 8
