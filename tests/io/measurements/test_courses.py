"""Rows make the series that the file means, and are averaged only if nothing tells them apart."""

import datetime
import gzip
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from engine.data.dataset import AmbiguousError
from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.load.dataset import read_dataset
from engine.notes import with_code

GENES = ["lexA", "recA", "uvrA"]
TIMES = [0, 1, 2, 4, 8]


def course(rng, times=TIMES, **labels):
    values = rng.uniform(0.1, 1, (len(times), len(GENES))).round(4)
    return pd.DataFrame(values, columns=GENES).assign(time=times, **labels)


def smooth(rng, times):
    phases = np.linspace(0, 9, len(times))[:, None] + rng.uniform(0, 6, len(GENES))
    values = 2 + np.sin(phases) + rng.normal(0, 0.1, phases.shape)
    return pd.DataFrame(values.round(4), columns=GENES).assign(time=times)


def assert_series(dataset, parts):
    """The same courses, under any names."""
    data = dataset.data
    assert (data.kind, set(data.variables)) == ("series", set(GENES))
    table = np.column_stack([data.times, data.select(GENES).values])
    found = [table[data.series_of == at].round(6).tolist() for at in range(len(data.names))]
    wanted = (part.sort_values("time")[["time", *GENES]].round(6).to_numpy() for part in parts)
    assert sorted(found) == sorted(each.tolist() for each in wanted)


def text(table):
    return table.to_csv(index=False)


LAYOUTS = {
    "wide": text,
    "reversed columns, German": lambda t: t.iloc[:, ::-1].to_csv(index=False, sep=";", decimal=","),
    "long": lambda t: text(t.melt([c for c in t if c not in GENES], var_name="gene")),
    "compressed": lambda t: gzip.compress(t.to_csv(index=False, sep="\t").encode()),
}


@pytest.fixture
def ask(write):
    """The readings that are offered for a table."""

    def ask(table, option):
        path = write(table)
        with pytest.raises(AmbiguousError, match=r"data\.csv") as raised:
            read_dataset([path])
        assert raised.value.option == option
        return lambda answer: read_dataset([path], ReadOptions(**{option: answer}))

    return ask


@pytest.mark.parametrize("layout", LAYOUTS)
def test_time_that_starts_again_begins_a_series(read, layout):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        times = np.cumsum(rng.integers(1, 9, rng.integers(5, 40)))
        parts = [course(rng, times[: len(times) - rng.integers(3)]) for _ in range(2 + seed)]
        table = pd.concat(parts)
        dataset = read(LAYOUTS[layout](table[::-1] if seed % 4 == 3 else table))
        assert_series(dataset, parts)
        assert with_code(dataset.notes, "restarts")[0].values["count"] == len(parts)


@pytest.mark.parametrize(("count", "length"), [(2, 2), (40, 6), (10, 21), (10, 120), (150, 21)])
@pytest.mark.parametrize("between", ["\n", "header"])
def test_stacked_files_are_series_at_any_size(read, count, length, between):
    rng = np.random.default_rng(0)
    make = course if between == "\n" else smooth
    parts = [make(rng, 50 * np.arange(length)) for _ in range(count)]
    header = text(parts[0]).partition("\n")[0] + "\n"
    bodies = (text(part).partition("\n")[2] for part in parts)
    assert_series(read(header + between.replace("header", header).join(bodies)), parts)


def test_series_need_not_share_their_times(read):
    rng = np.random.default_rng(0)
    parts = [course(rng, (10 * np.arange(6) + rng.random(6)).round(2)) for _ in range(3)]
    assert_series(read(pd.concat(parts)), parts)


@pytest.mark.parametrize(
    "times", [[0, 10, 100, 120, 20, 30, 40, 5, 50, 60], [4, 5, 6, 0, 1, 2], [0, 1, 2, 4, 8, 0.5]]
)
def test_one_course_out_of_order_stays_one(read, times):
    table = course(np.random.default_rng(0), times)
    assert_series(read(table), [table])


def test_shuffled_course_is_never_cut(read):
    for seed in range(40):
        table = course(np.random.default_rng(seed), np.arange(12)).sample(frac=1, random_state=seed)
        assert_series(read(table), [table])


def test_swapped_rows_among_stacked_series_are_asked_about(ask):
    rng = np.random.default_rng(0)
    parts = [course(rng, [0, 1, 2, 3, 5, 4, 6, 7]), course(rng, np.arange(8))]
    answer = ask(pd.concat(parts), "same_times")
    assert_series(answer("series"), parts)
    assert_series(answer("replicates"), [pd.concat(parts).groupby("time").mean().reset_index()])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("column", "levels"),
    [
        ("dose", [0, 10, 100]),
        ("Conc (uM)", [0.5, 2]),
        ("IPTG", [0, 1]),
        ("Temperature", [30, 42]),
        ("well", ["A1", "A2", "B1"]),
        ("Replicate", [1, 2, 3]),
        ("medium", ["LB", "M9"]),
        ("mouse", ["m1", "m2"]),
        ("batch", [1, 2]),
        ("sample", ["WT", "KO"]),
    ],
)
def test_any_column_that_parts_rows_makes_series(read, layout, column, levels):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        parts = [course(rng, **{column: level}) for level in levels]
        table = pd.concat(parts)
        table = [table, table.sort_values("time"), table.sample(frac=1, random_state=0)][seed]
        assert_series(read(LAYOUTS[layout](table)), parts)


@pytest.mark.parametrize("named", [False, True])
def test_crossed_settings_and_wells_make_a_series_each(read, named):
    rng = np.random.default_rng(0)
    parts = [
        course(rng, IPTG=a, aTc=b, well=f"A{c}", **({"series": "plate"} if named else {}))
        for a, b, c in product([0, 5], [0, 20], [1, 2])
    ]
    assert_series(read(pd.concat(parts).sample(frac=1, random_state=0)), parts)


def test_dose_beside_its_wells_is_no_gene_unless_kept(write):
    rng = np.random.default_rng(0)
    parts = [course(rng, series=name, IPTG=dose) for name, dose in zip("abc", [0, 0, 5], strict=1)]
    path = write(pd.concat(parts))
    assert_series(dataset := read_dataset([path]), parts)
    assert [each.column for each in dataset.left_out] == ["IPTG"]
    assert "IPTG" in read_dataset([path], ReadOptions(keep=("iptg",))).data.variables


@pytest.mark.parametrize("name", ["dose", "IPTG"])
def test_doses_share_their_untreated_start(read, name):
    rng = np.random.default_rng(0)
    start, parts = course(rng, [0], dose=0), [course(rng, TIMES[1:], dose=d) for d in (1, 10)]
    table = pd.concat([start, *parts]).rename(columns={"dose": name})
    assert_series(read(table), [pd.concat([start, each]) for each in parts])


def test_settings_need_not_be_sampled_alike(read):
    rng = np.random.default_rng(0)
    parts = [course(rng, times, IPTG=d) for d, times in enumerate([TIMES, [0, 2, 8], [0, 1, 4, 8]])]
    assert_series(read(pd.concat(parts).sort_values("time")), parts)


def test_genes_with_few_reads_part_no_replicates(read):
    for seed in range(20):
        counts = np.random.default_rng(seed).poisson(np.geomspace(0.3, 3000, 60), (8, 60))
        table = pd.DataFrame(counts).add_prefix("G").assign(time=np.repeat(range(4), 2))
        assert read(table).data.names == ("data",)


def test_hours_beside_minutes_are_refused(read):
    table = course(np.random.default_rng(0), [0, 30] * 4).assign(hour=np.repeat(range(4), 2))
    with pytest.raises(InputError, match="minute, hour each hold a part of the time"):
        read(table.rename(columns={"time": "minute"}))


def test_words_in_samples_names_make_series(read):
    rng = np.random.default_rng(0)
    parts = [course(rng, sample=[f"{kind}_{at}" for at in range(5)]) for kind in ("WT", "KO")]
    assert_series(read(pd.concat(parts).sort_values("time")), parts)


def test_wells_that_are_read_in_turn_make_series(read):
    rng = np.random.default_rng(0)
    parts = [course(rng, 60 * np.arange(6) + at, well=f"A{at}") for at in (1, 2, 3)]
    assert_series(read(pd.concat(parts).sort_values("time")), parts)


def test_drug_added_to_one_of_stacked_series_cuts_none(read):
    rng = np.random.default_rng(0)
    parts = [course(rng, treatment=["none"] * 2 + [drug] * 3) for drug in ("none", "LPS")]
    assert_series(read(pd.concat(parts)), parts)


def test_rows_that_nothing_follows_are_replicates_unless_asked(write):
    rng = np.random.default_rng(0)
    parts = [course(rng), course(rng)]
    table = pd.concat(parts).sort_values("time", kind="stable").assign(mouse=range(20, 30))
    path = write(table)
    assert_series(read_dataset([path]), [table.groupby("time").mean().reset_index()])
    assert_series(read_dataset([path], ReadOptions(same_times="series")), parts)


def test_labels_that_are_followed_only_briefly_are_asked_about(ask):
    table = course(np.random.default_rng(0), np.repeat(range(6), 2)).assign(cage=[*"ababcdcdefef"])
    answer = ask(table, "same_times")
    assert len(answer("series").data.names) == 6 and len(answer("replicates").data.names) == 1


def test_boolean_states_are_no_settings(read):
    states = np.array([[0, 0, 1], [1, 0, 1], [0, 1, 0], [1, 1, 0]] * 3)
    table = pd.DataFrame(states, columns=GENES).assign(time=np.repeat(range(6), 2))
    assert read(table.assign(lexA=[0, 1] * 5 + [1, 1])).data.names == ("data",)


CLOCKS = {
    "h:mm:ss": lambda t: f"{t // 60 % 24}:{t % 60:02}:00",
    "hh:mm": lambda t: f"{t // 60 % 24:02}:{t % 60:02}",
    "12 hours": lambda t: f"{(t // 60 - 1) % 12 + 1}:{t % 60:02}:00 {'AP'[t // 720 % 2]}M",
    "elapsed": lambda t: f"{t // 60}:{t % 60:02}:00",
    "days": lambda t: f"{t // 1440}.{t // 60 % 24:02}:{t % 60:02}:00",
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("layout", ["wide", "long"])
def test_clock_that_passes_midnight_goes_on(read, clock, layout):
    for start, step, count in ((0, 60, 49), (570, 45, 80), (1320, 30, 9), (0, 5, 400)):
        rng = np.random.default_rng(step)
        table = course(rng, start + step * np.arange(count))
        if count > 100:
            table = smooth(rng, table.time)
        spelled = table.assign(time=table.time.map(CLOCKS[clock]))
        assert_series(read(LAYOUTS[layout](spelled)), [table])


@pytest.mark.parametrize(("start", "step", "count"), [(0, 10, 7), (0, 300, 8), (1320, 30, 9)])
@pytest.mark.parametrize("wells", [False, True])
def test_clock_that_is_back_at_its_start_begins_a_series(read, start, step, count, wells):
    rng = np.random.default_rng(0)
    parts = [course(rng, start + step * np.arange(count), well=name) for name in "ab"]
    table = pd.concat(parts).sort_values("time") if wells else pd.concat(parts).drop(columns="well")
    assert_series(read(table.assign(time=table.time.map(CLOCKS["h:mm:ss"]))), parts)


@pytest.mark.parametrize("hours", [range(0, 24, 4), range(9, 19, 3)])
def test_days_that_could_be_series_are_asked_about(ask, hours):
    rng = np.random.default_rng(0)
    first, second = (course(rng, 60 * np.array(hours)) for _ in range(2))
    table = pd.concat([first, second])
    answer = ask(table.assign(time=table.time.map(CLOCKS["h:mm:ss"])), "same_times")
    assert_series(answer("series"), [first, second])
    assert_series(answer("days"), [pd.concat([first, second.assign(time=second.time + 1440)])])


def test_hours_beside_days_go_on(read):
    table = course(np.random.default_rng(0), np.arange(8, 60, 4))
    spelled = table.assign(day=table.time // 24 + 1, hour=table.time % 24).drop(columns="time")
    assert_series(read(spelled), [table])


def test_dates_and_a_workbooks_clock_are_times(read, tmp_path):
    from openpyxl import Workbook

    table = course(np.random.default_rng(0), 360 * np.arange(10))
    start = datetime.datetime(2024, 2, 28, 9, 30)
    assert_series(read(table.assign(time=start + pd.to_timedelta(table.time, "min"))), [table])
    book = Workbook()
    book.active.append([*GENES, "Time"])
    for at, (*values, time) in enumerate(table.to_numpy().tolist(), start=2):
        book.active.append([*values, time / 1440])
        book.active.cell(at, 4).number_format = "h:mm:ss"
    book.save(tmp_path / "plate.xlsx")
    assert_series(read_dataset([tmp_path / "plate.xlsx"]), [table])


def test_clock_of_two_fields_is_asked_about_unless_the_file_tells(read, ask):
    table = course(np.random.default_rng(0), ["0:00", "0:30", "1:00", "59:30"])
    assert ask(table, "clock")("hours").data.times.tolist() == [0, 30, 60, 3570]
    stated = table.rename(columns={"time": "Time (mm:ss)"})
    assert read(stated).data.times.tolist() == [0, 0.5, 1, 59.5]
    assert read(table.replace("59:30", "1:00:00")).data.times.tolist() == [0, 0.5, 1, 60]


def test_months_follow_days_in_a_column_of_times(read):
    table = course(np.random.default_rng(0), ["0d", "7d", "14d", "1m", "3m"])
    assert_allclose(read(table).data.times / 1440, [0, 7, 14, 30, 90])


@pytest.mark.parametrize("count", [200, 289, 3000])
def test_long_smooth_course_is_a_series(read, count):
    rng = np.random.default_rng(0)
    table = smooth(rng, (300 * np.arange(count) + rng.random(count)).round(1))
    assert_series(read(table), [table])
    assert_series(read(table.sample(frac=1, random_state=0)), [table])


def test_plate_of_wells_is_series(read):
    rng = np.random.default_rng(0)
    parts = [smooth(rng, 600 * np.arange(30)).assign(well=f"W{at}") for at in range(120)]
    assert_series(read(pd.concat(parts).sort_values("time")), parts)


@pytest.mark.parametrize(
    "clock",
    [
        lambda rng, n: rng.exponential(0.01, n).cumsum().round(3),
        lambda rng, n: rng.exponential(0.2, n).cumsum().round(),
        lambda rng, n: rng.exponential(1, (3, n // 3)).cumsum(axis=1).ravel().round(2),
        lambda rng, n: np.arange(n),
        lambda rng, n: rng.choice([0, 5, 15, 30], n),
        lambda rng, n: np.resize([0, 5, 15, 30], n),
        lambda rng, n: np.repeat(np.arange(30), n // 30),
    ],
)
def test_cells_with_times_stay_cells_unasked(read, clock):
    rng = np.random.default_rng(0)
    table = course(rng, clock(rng, 1200))
    assert read(table).data.kind == "snapshots"
    for wells in (rng.integers(3, size=1200), rng.integers(96, size=1200), np.arange(1200) // 25):
        assert read(table.assign(well=wells)).data.kind == "snapshots"


def test_cells_that_are_like_their_neighbours_are_no_short_courses(read):
    table = course(np.random.default_rng(0), np.resize([0, 5, 15, 30], 1200))
    table[GENES] += np.repeat([0, 3, 1], 400)[:, None]
    assert read(table).data.conditions == ("0", "5", "15", "30")


def test_what_could_be_cells_or_series_is_asked_about(ask):
    rng = np.random.default_rng(0)
    for table in (
        course(rng, np.repeat([0, 5, 15], 40)),
        course(rng, rng.exponential(1, 120).cumsum().round(3)),
        smooth(rng, np.arange(300)).drop(columns="time"),
    ):
        answer = ask(table, "kind")
        assert [answer(kind).data.kind for kind in ("series", "snapshots")] == [
            "series",
            "snapshots",
        ]


@pytest.mark.parametrize("name", ["dream4/size10-1", "dream4/size100-1", "sos", "hpn-bt20"])
def test_real_series_are_found_again_without_their_names(read, shared_data, name):
    table = pd.read_csv(shared_data / name / "series.csv")
    named, unnamed = read(table).data, read(table.drop(columns="series")).data
    assert len(named.names) == len(unnamed.names)
    assert sorted(named.values.tolist()) == sorted(unnamed.values.tolist())
