"""Files that R has saved, with the keywords that flowCore leaves in them."""

import numpy as np
import pytest

from engine.api.data import load
from engine.data.preprocess.transforms import choose_transform
from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.load.dataset import read_dataset
from engine.notes import with_code
from tests.io.cytometry.writing import spillover_keyword, write_fcs

NAMES = ("FITC-A", "PE-A", "APC-A", "BV421-A")
SHARES = np.array([[1, 0.25, 0, 0], [0.05, 1, 0.1, 0], [0, 0.02, 1, 0.3], [0.1, 0, 0, 1]])


def dyes(seed, cells=3000):
    """Each marker is on in some cells, with the detector's noise about it."""
    rng = np.random.default_rng(seed)
    levels = rng.lognormal(8, 0.7, (cells, 4)) * rng.lognormal(0, 0.4, (cells, 1))
    return levels * (rng.random((cells, 4)) < rng.uniform(0.2, 0.7, 4)) + rng.normal(
        20, 30, (cells, 4)
    )


def saved(path, values, mark="applied", top=262144):
    words = {"transformation": mark, "SPILL": spillover_keyword(NAMES, SHARES)}
    words |= {f"flowCore_$P{n}Rmax": top for n in range(1, 5)}
    return write_fcs(path, dict(zip(NAMES, values.T, strict=True)), words)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("stored", ["raw", "compensated"])
def test_values_are_compensated_once_whether_or_not_r_did_it(tmp_path, stored, seed):
    true = dyes(seed) if seed % 2 else np.random.default_rng(seed).lognormal(6, 0.5, (3000, 4))
    values = true @ SHARES if stored == "raw" else true
    dataset = read_dataset([saved(tmp_path / "a.fcs", values, "custom" if seed % 3 else "applied")])
    assert np.allclose(dataset.data.values, true, rtol=1e-4, atol=0.01)
    assert with_code(dataset.notes, f"saved_{stored}")


def test_values_that_do_not_tell_are_asked_about_or_follow_the_other_files(tmp_path):
    true = dyes(0, cells=50)
    path = saved(tmp_path / "a.fcs", true)
    with pytest.raises(InputError, match=r'a\.fcs: .*Pass stored="compensated" or stored="raw"'):
        load(path)
    for stored, right in (("compensated", true), ("raw", true @ np.linalg.inv(SHARES))):
        values = read_dataset([path], ReadOptions(stored=stored)).data.values
        assert np.allclose(values, right, atol=0.01)
    saved(tmp_path / "b.fcs", dyes(1))
    assert np.allclose(read_dataset([tmp_path]).data.values[:50], true, atol=0.01)


@pytest.mark.parametrize(
    ("scale", "mark", "top"), [(1, "custom", 8.2), (1, "applied", 262144), (500, "custom", 4096)]
)
def test_transformed_values_are_neither_compensated_nor_transformed(tmp_path, scale, mark, top):
    values = scale * np.arcsinh(np.random.default_rng(0).lognormal(3, 1.5, (500, 4)) / 150)
    path = saved(tmp_path / "a.fcs", values, mark, top)
    dataset = read_dataset([path])
    assert np.allclose(dataset.data.values, values)
    assert choose_transform(dataset.data, "auto").name == "none"
    assert any("transformed the values" in note for note in dataset.notes)

    (matrix := tmp_path / "matrix.txt").write_text("FITC-A,PE-A\n1,0.1\n0,1\n")
    with pytest.raises(InputError, match="applies to linear ones only"):
        read_dataset([path], ReadOptions(spillover=matrix))
    with pytest.raises(InputError, match="other files are linear"):
        read_dataset([path, saved(tmp_path / "b.fcs", dyes(0))])


@pytest.mark.parametrize(("extent", "is_transformed"), [(262144, True), (1000, False)])
def test_small_values_without_a_mark_are_transformed_only_in_a_wide_range(
    tmp_path, extent, is_transformed
):
    values = np.arcsinh(dyes(0) / 150)
    words = {"SPILL": spillover_keyword(NAMES, SHARES)} | {f"$P{n}R": extent for n in range(1, 5)}
    path = write_fcs(tmp_path / "a.fcs", dict(zip(NAMES, values.T, strict=True)), words)
    read = read_dataset([path]).data.values
    assert np.allclose(read if is_transformed else read @ SHARES, values, atol=1e-5)
