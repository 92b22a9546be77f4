"""Files with several data sets: a plate's wells, and an LMD file's two forms of one sample."""

import numpy as np
import pytest

from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.load.dataset import read_dataset
from engine.notes import with_code
from tests.io.cytometry.writing import WELL, intensities, plate, stacked, write_sets


@pytest.mark.parametrize("seed", range(12))
def test_plate_reads_back_as_its_wells(tmp_path, seed):
    rng = np.random.default_rng(seed)
    key = rng.choice(["$WELLID", "WELL ID", "$SMNO", "GTI$SAMPLEID", "other"])
    counts = rng.choice([50, 80], rng.integers(2, 6))
    wells = [intensities(*WELL, cells=count, seed=at) for at, count in enumerate(counts)]
    sets = [(each, {"$SRC": "plate", key: f"B{at}"}, "3.0") for at, each in enumerate(wells, 1)]
    dataset = read_dataset([write_sets(tmp_path / "p.fcs", sets, from_first=seed % 2)])
    data, name = dataset.data, "data set " if key == "other" else "B"
    assert data.conditions == tuple(f"{name}{at + 1}" for at in range(len(wells)))
    assert np.array_equal(np.bincount(data.condition_of), counts)
    assert np.array_equal(data.values, np.vstack(list(map(stacked, wells)))[:, 1:])
    assert len(dataset.files) == 1 and with_code(dataset.notes, "data_sets")


def test_wells_are_treated_as_files_are(tmp_path):
    typed = ("rest", "PMA 1", "PMA 2", "Unstained")
    wells = [{"$WELLID": f"A0{at}", "GTI$SAMPLEID": name} for at, name in enumerate(typed, 1)]
    path = plate(tmp_path / "p.fcs", *wells)
    dataset = read_dataset([path])
    assert dataset.data.conditions == ("A01", "A02", "A03")
    assert (left_out := dataset.left_out[-1].column) == "p.fcs A04"
    assert len(read_dataset([path], ReadOptions(keep=(left_out,))).data.conditions) == 4
    (sheet := tmp_path / "samples.csv").write_text("sample,condition\nA01,no\nA02,yes\nPMA 2,yes\n")
    data = read_dataset([tmp_path]).data
    assert data.conditions == ("no", "yes") and data.has_replicates
    sheet.unlink()
    plate(tmp_path / "q.fcs", *wells[:2])
    assert read_dataset([tmp_path]).data.conditions[2:] == ("p A03", "q A01", "q A02")


@pytest.mark.parametrize(
    ("name", "version"), [("a.LMD", "2.0"), ("a.fcs", "2.0"), ("a.fcs", "3.0")]
)
def test_two_forms_of_the_same_events_are_one_sample(tmp_path, name, version):
    first, second = intensities(*WELL), intensities("FS", "FL1", "FL2", "FL3", seed=1)
    dataset = read_dataset(
        [write_sets(tmp_path / name, [(first, {}, version), (second, {}, "3.0")])]
    )
    assert np.array_equal(dataset.data.values, stacked(first)[:, 1:])
    assert dataset.data.conditions == ("a",) and with_code(dataset.notes, "copied_data_set")


def test_plate_that_lacks_wells_says_so(tmp_path):
    path = plate(tmp_path / "p.fcs", {}, {})
    whole = path.read_bytes()
    path.write_bytes(whole[:-10])
    with pytest.raises(InputError, match="data set 2: the file is cut short"):
        read_dataset([path])
    path.write_bytes(whole[: whole.rindex(b"FCS3.0")])
    assert with_code(read_dataset([path]).notes, "missing_data_set")
