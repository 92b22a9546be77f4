"""Times from samples' names, and from what GEO and GCT files say of each sample."""

import numpy as np
import pytest

from engine.errors import InputError
from engine.io.tables.sample_names import times_in_names
from engine.load.dataset import read_dataset

DAY = 24


def matrix(names, separator=","):
    values = np.random.default_rng(0).uniform(5, 9, (3, len(names))).round(2)
    rows = [["ID_REF", *names], *([f"G{at}", *map(str, row)] for at, row in enumerate(values))]
    return "".join(separator.join(row) + "\n" for row in rows)


def hours(dataset):
    data, unit = dataset.data, 60 if dataset.time_scale.spelled else 1
    return [(data.times[data.series_of == at] / unit).tolist() for at in range(len(data.names))]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("WT_0h WT_0_5h WT_1h WT_1_5h WT_2h", [[0, 0.5, 1, 1.5, 2]]),
        ("WT_0_0h WT_0_5h WT_1_0h WT_1_5h", [[0, 0.5, 1, 1.5]]),
        ("a_1_0h a_1_0_25h a_1_1h a_2_0h a_2_0_25h a_2_1h", [[0, 0.25, 1]] * 2),
        ("WT_0h WT_0p5h WT_1h WT_2p4h", [[0, 0.5, 1, 2.4]]),
        ("WT_1_0h WT_1_5h WT_1_25h WT_2_0h WT_2_5h WT_2_25h", [[0, 5, 25]] * 2),
        ("WT.1.0h WT.1.2h WT.1.24h WT.2.0h WT.2.2h WT.2.24h", [[0, 2, 24]] * 2),
        ("WT.1.0h WT.1.0.5h WT.1.2h WT.2.0h WT.2.0.5h WT.2.2h", [[0, 0.5, 2]] * 2),
        ("WT.0.0h WT.0.5h WT.1.0h WT.1.2h", [[0, 0.5, 1, 1.2]]),
        ("ZT0 ZT0.1 ZT6 ZT6.1 ZT12 ZT12.1", [[0, 6, 12]] * 2),
        ("day0 day1 day3 day0.1 day1.1 day3.1", [[0, DAY, 3 * DAY]] * 2),
        ("t0...2 t0...3 t5...4 t5...5 t9...6 t9...7", [[0, 5, 9]] * 2),
        ("t0 t0.1 t0.2 t0.5 t1 t2", [[0, 0.1, 0.2, 0.5, 1, 2]]),
        ("X0 X2 X4 X8", [[0, 2, 4, 8]]),
        ("t0a t0d t2a t2d t10a t10d", [[0, 2, 10]] * 2),
        ("WT_0hA WT_0hB WT_2hA WT_2hB WT_6hA WT_6hB", [[0, 2, 6]] * 2),
        ("T0R1 T0R2 T3R1 T3R2 T6R1 T6R2", [[0, 3, 6]] * 2),
        ("WT0h WT2h WT6h KO0h KO2h KO6h", [[0, 2, 6]] * 2),
        ("day0_2D day2_2D day0_3D day2_3D", [[0, 2 * DAY]] * 2),
        ("3D_t0 3D_t1 3D_t4 2D_t0 2D_t1 2D_t4", [[0, 1, 4]] * 2),
        ("0h_8wk 2h_8wk 6h_8wk 0h_52wk 2h_52wk 6h_52wk", [[0, 2, 6]] * 2),
        ("8wk_ZT0 8wk_ZT4 8wk_ZT8 52wk_ZT0 52wk_ZT4 52wk_ZT8", [[0, 4, 8]] * 2),
        ("0d 14d 1m 3m", [[0, 14 * DAY, 30 * DAY, 90 * DAY]]),
        ("a_6h a_7d a_1m a_2m", [[6, 7 * DAY, 30 * DAY, 60 * DAY]]),
        ("a_0mo a_1month a_6mo", [[0, 30 * DAY, 180 * DAY]]),
        ("a_0m a_6m a_30m a_2h a_1d", [[0, 0.1, 0.5, 2, DAY]]),
        ("0m 6m 30m 60m", [[0, 0.1, 0.5, 1]]),
    ],
)
def test_names_are_read_together(read, names, expected):
    assert hours(read(matrix(names.split()))) == expected


@pytest.mark.parametrize("names", ["CD1d CD3d CD8a", "Mt1h Mt2a Sox2", "D1a D2a D3a", "H2A H3 H4"])
def test_names_of_genes_and_wells_have_no_times(names):
    assert times_in_names(names.split()) is None


def test_a_name_that_is_read_in_another_way_is_named(read):
    assert any(
        "WT_1m as WT_30d" in note for note in read(matrix(["WT_0d", "WT_7d", "WT_1m"])).notes
    )


def geo(titles, *traits, second_channel=()):
    rows = [("!Sample_title", titles)]
    for channel, some in enumerate((traits, second_channel), 1):
        rows += [
            (f"!Sample_characteristics_ch{channel}", [f"{key}: {text}" for text in texts])
            for key, texts in some
        ]
    above = "".join("\t".join([key, *texts]) + "\n" for key, texts in rows)
    table = matrix([f"GSM{at}" for at in range(len(titles))], "\t")
    return f"{above}!series_matrix_table_begin\n{table}!series_matrix_table_end\n"


ARRAYS = [f"array {at}" for at in range(8)]
TIME = "time", ["0 h", "1 h", "2 h", "8 h"] * 2
AGENT = "agent", ["LPS"] * 4 + ["PBS"] * 4
REFERENCE = ("time", ["0 h"] * 8), ("agent", ["none"] * 8)


@pytest.mark.parametrize(
    "text",
    [
        geo(ARRAYS, ("time point", "12341234"), TIME, AGENT),
        geo(ARRAYS, ("survival time (days)", "12345678"), TIME, AGENT),
        geo(
            [f"{a}_{t}" for a, t in zip(AGENT[1], TIME[1], strict=True)], ("timepoint", "12341234")
        ),
        geo(ARRAYS, ("time (hours)", ["Untreated", "1", "2", "8"] * 2), AGENT),
        geo(ARRAYS, ("batch", "abbabaab"), TIME, ("subject", "11112222")),
        geo(ARRAYS, TIME, ("batch", "aaaabbbb")),
        geo(ARRAYS, TIME, AGENT, second_channel=REFERENCE),
        geo(ARRAYS, *REFERENCE, second_channel=(TIME, AGENT)),
    ],
    ids=range(8),
)
def test_geo_gives_two_courses_and_says_where_the_times_are_from(read, text):
    assert hours(dataset := read(text)) == [[0, 1, 2, 8]] * 2
    assert dataset.notes[0].startswith("Times are from")


def test_a_geo_sample_without_a_time_is_left_out_unless_a_sheet_gives_one(write):
    path = write(geo(ARRAYS[:5], ("time", ["0h", "pool", "1h", "2h", "8h"])))
    sheet = write("sample,time\n" + "".join(f"array {at},{at}h\n" for at in range(5)), "sheet.csv")
    assert hours(read_dataset([path, sheet])) == [[0, 1, 2, 3, 4]]
    dataset = read_dataset([path])
    assert hours(dataset) == [[0, 1, 2, 8]]
    assert [each.column for each in dataset.left_out] == ["GSM1"]


def test_gct_rows_about_the_samples_give_times_and_are_no_genes(write):
    text = (
        "#1.3\n2\t4\t2\t3\nid\tpr_gene_symbol\tpr_is_lm\tA\tB\tC\tD\n"
        "pert_time\t-666\t-666\t0\t2\t6\t24\npert_time_unit\t-666\t-666\th\th\th\th\n"
        "pert_dose\t-666\t-666\t0\t1\t1\t5\n5720\tPSME1\t1\t7\t8\t6.5\t9\n466\tATF1\t0\t4\t1\t3\t3.5\n"
    )
    dataset = read_dataset([write(text, "a.gct")])
    assert hours(dataset) == [[0, 2, 6, 24]] and dataset.data.variables == ("PSME1", "ATF1")
    assert dataset.data.values.T.tolist() == [[7, 8, 6.5, 9], [4, 1, 3, 3.5]]
    with pytest.raises(InputError, match="cut short"):
        read_dataset([write(text[: text.index("466")], "a.gct")])


def test_the_shared_cases(shared_data):
    def case(name):
        return read_dataset([shared_data.parent / "cases" / "more" / name])

    assert hours(case("rdot.csv")) == [[0, 2, 4, 8, 24]] * 2
    assert hours(case("months.csv")) == [[DAY * days for days in (0, 7, 14, 30, 90, 180)]]
    for name, series in (("subject", ("1", "2")), ("twocolour", ("LPS", "PBS"))):
        dataset = case(f"{name}_series_matrix.txt")
        assert dataset.data.names == series
        assert hours(dataset) == [[0, 1, 2, 4, 8, 12, 24, 48]] * 2
    assert case("col_treatment.h5ad").data.conditions == ("ctl", "a", "b")
    assert case("fly.h5ad").data.variables[:2] == ("dl", "Dl")
    assert len(case("cond_nan.h5ad").data.values) == 588
