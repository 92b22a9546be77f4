"""Tables as other tools and habits write them, and plain ones that only resemble those."""

import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import AmbiguousOrientationError
from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.load.dataset import read_dataset

GENES = ["Abc1", "Def2", "Ghi3", "Jkl4"]
HOURS = [0, 2, 4, 8]


def levels(*shape):
    return np.random.default_rng(0).uniform(30, 90, shape).round(3)


def matrix(names):
    return pd.DataFrame(levels(4, len(names)), pd.Index(GENES, name="gene"), names).reset_index()


@pytest.mark.parametrize(
    ("names", "series", "times"),
    [
        ("WT-0h WT-0-5h WT-1h WT-2h", 1, [0, 30, 60, 120]),
        ("0h 0h30 1h 1h30", 1, [0, 30, 60, 90]),
        ("ko-day-1 ko-day0 ko-day1 ko-day2", 1, [-1440, 0, 1440, 2880]),
        ("day-0 day-1 day-2 day-3", 1, [0, 1440, 2880, 4320]),
        ("ZT0.1 ZT0.2 ZT6.1 ZT6.2 ZT12.1 ZT12.2", 2, [0, 360, 720]),
        ("0h 05h 1h 15h 2h", 1, [0, 30, 60, 90, 120]),
        ("0h 05h 1h 2h 15h", 1, [0, 30, 60, 120, 900]),
        ("00h 05h 10h 15h", 1, [0, 300, 600, 900]),
        ("day0 day0_5 day1 day2", 1, [0, 720, 1440, 2880]),
        ("WT_0_h WT_1_h WT_2_h", 1, [0, 60, 120]),
        ("1M_t0 1M_t5 1M_t9 2M_t0 2M_t5 2M_t9", 2, [0, 5, 9]),
        ("t0.1 t0.2 t0.3 t0.4", 1, [0.1, 0.2, 0.3, 0.4]),
        ("T47D_0h MCF7_0h T47D_1h MCF7_1h T47D_2h MCF7_2h", 2, [0, 60, 120]),
        ("0h_1M 0h_10mM 1h_1M 1h_10mM 2h_1M 2h_10mM", 2, [0, 60, 120]),
        ("mouse1_0h mouse2_0h mouse3_1h mouse4_1h mouse5_2h mouse6_2h", 1, [0, 60, 120]),
        ("WT_0h_1 KO_0h_2 WT_1h_3 KO_1h_4 WT_2h_5 KO_2h_6", 2, [0, 60, 120]),
    ],
)
def test_times_in_names(read, names, series, times):
    data = read(matrix(names.split())).data
    assert len(data.names) == series
    assert data.times.tolist() == times * series


@pytest.mark.parametrize(
    "forms",
    [
        ("{}h_mean", "{}h_sd"),
        ("counts.wt_{}h", "abundance.wt_{}h", "length.wt_{}h"),
        ("wt_{}h", "wt_{}h.Detection Pval"),
    ],
)
def test_columns_that_describe_a_value_are_no_series(read, forms):
    table = matrix([form.format(hour) for form in forms for hour in HOURS])
    assert np.array_equal(read(table).data.values, table.iloc[:, 1:5].T)


def test_a_spread_is_no_variable_and_a_short_day_is_no_spread(read):
    table = pd.DataFrame(levels(4, 4), columns=["A_mean", "A_sd", "B_mean", "B_sd"])
    assert read(table.assign(time=HOURS)).data.variables == ("A_mean", "B_mean")
    days = matrix([f"{day}_{hour}h" for day in ("LD", "SD") for hour in HOURS])
    assert read(days).data.names == ("LD", "SD")


@pytest.mark.parametrize("name", ["Temp", "cluster", "rep"])
def test_a_gene_that_is_called_like_a_label_is_kept(read, name):
    table = pd.DataFrame(levels(8, 3), columns=[name, "A", "B"]).assign(time=range(8))
    assert read(table).data.variables == (name, "A", "B")


@pytest.mark.parametrize("name", ["Temp", "Temp. 600", "Temperature GFP"])
def test_a_steady_temperature_is_left_out(read, name):
    table = pd.DataFrame(levels(4, 2), columns=["A", "B"]).assign(time=HOURS)
    assert read(table.assign(**{name: [36.9, 37, 37.2, 37.1]})).data.variables == ("A", "B")


@pytest.mark.parametrize("header", ["", "gene,raw_count,normalized_count,z\n", "id,count,z,q\n"])
def test_the_counts_of_each_sample_are_used(write, header):
    """Without a header, these are STAR's unstranded counts, less its first four rows."""
    counts = 2 * levels(4, 4).astype(int)
    files = [
        write(
            header
            + "".join(f"{g},{n},{n // 2},{n // 2}\n" for g, n in zip(GENES, row, strict=True)),
            f"SRR{at}.csv",
        )
        for at, row in enumerate(counts)
    ]
    sheet = write("Run,time\n" + "".join(f"SRR{at},{t}\n" for at, t in enumerate(HOURS)), "s.csv")
    data = read_dataset(files, ReadOptions(samples=sheet)).data
    assert data.variables == tuple(GENES)
    assert np.array_equal(data.values, counts)


def test_a_first_genes_counts_are_no_times(read):
    with pytest.raises(InputError, match="first row holds the counts"):
        read("Abc1,512,87,903,44\nDef2,5,8,9,4\nGhi3,71,18,19,24\nJkl4,7,1,9,2\n")


def test_numbered_genes_in_tissues_are_no_cells_but_named_cells_are(read):
    random = np.random.default_rng(0)
    means = random.lognormal(4, 2, (1000, 1))
    counts = random.poisson(means * random.lognormal(0, 1, (1000, 4)))
    table = pd.DataFrame(counts, columns=["liver", "lung", "heart", "brain"])
    table.insert(0, "ID", 7 * table.index + 100)
    with pytest.raises(AmbiguousOrientationError):
        read(table)
    cells = pd.DataFrame(random.poisson(means, (1000, 4)), columns=GENES)
    assert read(cells.rename_axis("cell").reset_index()).data.values.shape == (1000, 4)


@pytest.mark.parametrize("name", ["dose", "Conc (uM)"])
def test_doses_are_the_conditions_of_cells(read, name):
    table = pd.DataFrame(levels(300, 4), columns=GENES).assign(**{name: np.repeat([0, 5, 15], 100)})
    data = read(table).data
    assert data.conditions == (f"{name} 0", f"{name} 5", f"{name} 15")
    assert data.variables == tuple(GENES)


@pytest.mark.parametrize(
    ("name", "minutes"),
    [
        ("hpi", 60),
        ("ZT", 60),
        ("t_min", 1),
        ("Days after infection", 1440),
        ("Time (hours post induction)", 60),
        ("Time after LPS (h)", 60),
        ("Incubation time (min)", 1),
        ("time_after_stim", None),
        ("Time [ms]", None),
    ],
)
def test_other_names_of_the_time_are_no_variable_of_cells(read, name, minutes):
    table = pd.DataFrame(levels(210, 4), columns=GENES).assign(**{name: [*range(21)] * 10})
    dataset = read(table)
    assert (dataset.data.variables, len(dataset.data.names)) == (tuple(GENES), 10)
    assert dataset.time_scale.minutes == minutes


@pytest.mark.parametrize(
    "top",
    [
        ",KO,WT,KO,WT,KO,WT\ngene,0h,0h,1h,1h,2h,2h\n",
        ",0h,,1h,,2h,\ngene,KO,WT,KO,WT,KO,WT\n",
        "gene,a,b,c,d,e,f\ntime,0h,0h,1h,1h,2h,2h\ntreatment,KO,WT,KO,WT,KO,WT\n",
    ],
)
def test_a_second_row_of_names_tells_samples_apart(read, top):
    data = read(top + matrix(range(6)).to_csv(index=False, header=False)).data
    assert (data.names, data.times.tolist()) == (("KO", "WT"), [0, 60, 120] * 2)
    assert np.array_equal(data.values, levels(4, 6).T[[0, 2, 4, 1, 3, 5]])


def test_a_dose_in_merged_cells_holds_for_the_rows_below(read):
    table = pd.DataFrame(levels(8, 4), columns=GENES).assign(time=HOURS * 2)
    data = read(table.assign(dose=pd.Series({0: 0, 4: 10}))).data
    assert (data.names, data.variables) == (("dose 0", "dose 10"), tuple(GENES))


@pytest.mark.parametrize(
    ("columns", "index"),
    [(["Name", "TPM", "NumReads"], True), (["NumReads", "TPM", "Name"], False)],
)
def test_a_samples_genes_need_not_come_first(write, columns, index):
    counts = levels(4, 4)
    tables = (pd.DataFrame({"Name": GENES, "TPM": 3 * row, "NumReads": row}) for row in counts)
    files = [
        write(t[columns], f"{h}h.csv", index=index) for h, t in zip(HOURS, tables, strict=True)
    ]
    data = read_dataset(files).data
    assert data.variables == tuple(GENES)
    assert np.array_equal(data.values, counts)


def test_a_samples_thousands_are_no_decimals(write):
    text = "Abc1\t1.955\nDef2\t828\nGhi3\t2.304\nJkl4\t517\n"
    with pytest.raises(InputError, match="between the thousands"):
        read_dataset([write(text, f"{hour}h.txt") for hour in HOURS])


def test_a_comma_after_spaced_thousands_is_the_decimal_mark(read):
    rows = "".join(f"{t};1 24{t},500;2 {t}{t}1,250\n" for t in HOURS)
    assert read("time;A;B\n" + rows).data.values[0].tolist() == [1240.5, 2001.25]
