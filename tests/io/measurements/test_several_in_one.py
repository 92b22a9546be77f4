"""Tables that hold several doses, measures or series, which must not be run together."""

import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import AmbiguousKindError
from engine.data.design import controls_of
from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.io.knowledge.design import read_design
from engine.load.dataset import read_dataset

GENES = ["Abc1", "Nkx2.1", "Ghi3"]


def noise(rows, seed=0):
    values = np.random.default_rng(seed).uniform(30, 90, (rows, 3)).round(3)
    return pd.DataFrame(values, columns=GENES)


def sizes(data):
    return dict(zip(data.conditions, np.bincount(data.condition_of), strict=True))


@pytest.fixture
def dosed():
    conditions = np.repeat(["control", "EGF"], [50, 150])
    return noise(200).assign(condition=conditions, dose=np.repeat([0, 0, 0.5, 10], 50))


@pytest.mark.parametrize(("count", "points"), [(120, 5), (150, 3)])
def test_many_short_stacked_series_are_never_taken_for_cells(read, count, points):
    table = noise(count * points).assign(time=np.tile(np.arange(points) * 10, count))
    with pytest.raises(AmbiguousKindError):
        read(table)
    assert np.array_equal(read(table, "series").data.values, table[GENES])
    table[GENES] += np.repeat(3 * noise(count, 1).to_numpy(), points, axis=0)
    assert len(read(table).data.names) == count


@pytest.mark.parametrize("name", ["dose", "EGF_ng_ml", "EGF (nM)", "IL2 [U/ml]"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_each_dose_is_a_condition(read, dosed, name, shuffled):
    table = dosed.rename(columns={"dose": name})
    table = table.sample(frac=1, random_state=0) if shuffled else table
    doses = [f"{name} {dose}" for dose in (0, 0.5, 10)]
    data = read(table).data
    assert sizes(data) == {"control": 50} | {f"EGF {dose}": 50 for dose in doses}
    alone = read(table.drop(columns="condition")).data
    assert sizes(alone) == dict(zip(doses, (100, 50, 50), strict=True))
    assert data.variables == alone.variables == tuple(GENES)


def test_doses_may_be_text_and_may_be_pooled_or_kept(read, write, dosed):
    written = read(dosed.assign(dose=dosed.dose.map("{:g} nM".format))).data
    assert set(written.conditions) == {"control", "EGF 0 nM", "EGF 0.5 nM", "EGF 10 nM"}
    pooled = read_dataset([write(dosed)], ReadOptions(condition="condition")).data
    assert (sizes(pooled), pooled.variables) == ({"control": 50, "EGF": 150}, tuple(GENES))
    assert "dose" in read_dataset([write(dosed)], ReadOptions(keep=("dose",))).data.variables


@pytest.mark.parametrize("name", ["Ca_nM", "Ca (ng/ml)"])
def test_a_rounded_measurement_with_a_unit_stays_a_variable(read, cells, name):
    data = read(cells.assign(**{name: np.random.default_rng(0).poisson(6, 600)})).data
    assert name in data.variables
    assert len(data.conditions) == 2


def test_a_designs_row_holds_for_each_dose_above_0(read, write, dosed):
    dataset, header = read(dosed), "condition,target,effect,control\n"
    design = read_design(write(f"{header}egf,Abc1,activates,control\n", "design.csv"), dataset)
    assert [row.condition for row in design if row.target] == ["EGF dose 0.5", "EGF dose 10"]
    assert controls_of(design) == {f"EGF dose {dose}": "control" for dose in (0, 0.5, 10)}
    design = read_design(write(f"{header}EGF dose 10,Abc1,activates,\n", "design.csv"), dataset)
    assert [row.condition for row in design] == ["EGF dose 10"]
    with pytest.raises(InputError, match="several doses"):
        read_design(write(f"{header}control,,,EGF\n", "design.csv"), dataset)


@pytest.mark.parametrize("column", ["measure", "type", "variable", "what"])
@pytest.mark.parametrize("counts", ["counts", "NumReads"])
def test_a_long_table_gives_one_measure(read, column, counts):
    wide = noise(6).round().assign(time=np.arange(6) * 10)
    long = wide.melt("time", var_name="gene")
    both = [long.assign(value=long.value / 7, **{column: "TPM"}), long.assign(**{column: counts})]
    dataset = read(pd.concat(both)[[column, "gene", "time", "value"]])
    assert np.array_equal(dataset.data.values, wide[GENES])
    assert any(f"is {counts} are used" in note for note in dataset.notes)


@pytest.mark.parametrize("style", ["R", "readr"])
@pytest.mark.parametrize("columns", [["time", *GENES], [*GENES, "Time (h)"]])
@pytest.mark.parametrize("index", [False, True])
def test_blocks_side_by_side_are_series(read, style, columns, index):
    time = next(name for name in columns if name not in GENES)
    blocks = [noise(n, n).assign(**{time: np.arange(n) * n})[columns] for n in (6, 5, 7)]
    table = pd.concat(blocks, axis=1)
    table.columns = [
        f"{name}...{at + 1}" if style == "readr" else f"{name}.{at // 4}".removesuffix(".0")
        for at, name in enumerate(table.columns)
    ]
    data, stacked = read(table, index=index).data, pd.concat(blocks)
    assert (data.names, data.variables) == (("block 1", "block 2", "block 3"), tuple(GENES))
    assert np.array_equal(data.values, stacked[GENES])
    assert np.array_equal(data.times, stacked[time])


def test_a_columns_suffix_gives_its_block_in_any_order(read):
    first, second = (noise(6, seed).assign(time=np.arange(6) * 5) for seed in (0, 1))
    table = first.join(second.add_suffix(".1")).iloc[:, [3, 4, 0, 1, 5, 7, 6, 2]]
    data = read(table).data.select(GENES)
    assert np.array_equal(data.values, pd.concat([first, second])[GENES])


def test_blocks_of_different_variables_need_the_same_times(read):
    table = noise(6).assign(**{"time": np.arange(6) * 5, "time.1": np.arange(6) * 5})
    table = table[["time", GENES[0], "time.1", *GENES[1:]]]
    assert read(table).data.variables == tuple(GENES)
    with pytest.raises(InputError, match="different times"):
        read(table.assign(time=np.arange(6) * 7))
