"""Cell Ranger's folders and files read back equal."""

import gzip
import io

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite

from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.io.measurements import h5ad
from engine.io.measurements.expression import tenx
from engine.load.classify import sort_files
from engine.load.dataset import read_dataset
from engine.load.load import load, request_for


@pytest.fixture(autouse=True)
def without_trials(monkeypatch):
    """Starting a process for each of many files would take most of the time."""
    monkeypatch.setattr(tenx, "survives", lambda *_: True)


def random_cells(seed, cells=40, genes=5):
    return np.random.default_rng(seed).poisson(3, (cells, genes))


def lists(counts, antibodies=0):
    kinds = ["Gene Expression"] * (counts.shape[1] - antibodies) + ["Antibody Capture"] * antibodies
    features = [(f"E{at}", f"Qra{at}", kind) for at, kind in enumerate(kinds)]
    return features, [f"ACGT{at}-1" for at in range(len(counts))]


def as_mtx(start, counts, version=3, **options):
    features, barcodes = lists(counts, **options)
    mmwrite(matrix := io.BytesIO(), sparse.coo_array(counts.T))
    rows = "\n".join("\t".join(feature[:version]) for feature in features).encode()
    parts = {
        "matrix.mtx": matrix.getvalue(),
        "features.tsv" if version == 3 else "genes.tsv": rows,
        "barcodes.tsv": "\n".join(barcodes).encode(),
    }
    for name, content in parts.items():
        path = start.with_name(start.name.replace("*", name + ".gz" * (version == 3)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content) if version == 3 else content)


def as_h5(path, counts, version=3, **options):
    features, barcodes = lists(counts, **options)
    matrix, columns = sparse.csc_array(counts.T), np.array(features, "S").T
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        for name in ("data", "indices", "indptr", "shape"):
            group[name] = getattr(matrix, name)
        group["barcodes"] = np.array(barcodes, "S")
        names = ("features/id", "features/name", "features/feature_type")
        for name, column in zip(
            names if version == 3 else ("genes", "gene_names"), columns, strict=False
        ):
            group[name] = column


LAYOUTS = {
    "{}/*": (as_mtx, 3),
    "{}/outs/filtered_feature_bc_matrix/*": (as_mtx, 3),
    "{}/outs/filtered_gene_bc_matrices/hg19/*": (as_mtx, 2),
    "{}_*": (as_mtx, 3),
    "{}.*": (as_mtx, 2),
    "{}_filtered_feature_bc_matrix.h5": (as_h5, 3),
    "{}.h5": (as_h5, 3),
    "{}/outs/filtered_gene_bc_matrices_h5.h5": (as_h5, 2),
}


def dropped(*paths):
    return load(request_for(sort_files(paths))).dataset


@pytest.mark.parametrize("pattern", LAYOUTS)
def test_samples_read_back_equal(tmp_path, pattern):
    writer, version = LAYOUTS[pattern]
    samples = {"GSM1_ctl": random_cells(0), "GSM2_lps": random_cells(1, 30)}
    for name, counts in samples.items():
        writer(tmp_path / pattern.format(name), counts, version)
    files = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    for paths in ([tmp_path], files, sorted(tmp_path.iterdir())):
        dataset = dropped(*paths)
        assert dataset.data.conditions == tuple(samples)
        assert dataset.data.variables == tuple(f"Qra{at}" for at in range(5))
        assert_array_equal(dataset.data.values, np.vstack(list(samples.values())))
        assert sorted(dataset.files) == files
    (tmp_path / "sheet.csv").write_text("sample,condition\nGSM1_ctl,rest\nGSM2_lps,LPS\n")
    assert dropped(tmp_path).data.conditions == ("rest", "LPS")


def test_of_a_runs_versions_the_filtered_cells_are_read_once(tmp_path):
    counts = random_cells(0)
    raw = np.vstack([counts + 9, np.eye(5, dtype=int), np.zeros((90, 5), int)])
    as_mtx(tmp_path / "outs/raw_feature_bc_matrix/*", raw)
    as_h5(tmp_path / "outs/raw_feature_bc_matrix.h5", raw)
    (tmp_path / "outs/metrics_summary.csv").write_text("Cells,Reads\n40,900\n")
    assert_array_equal(dropped(tmp_path).data.values, counts + 9)
    as_mtx(tmp_path / "outs/filtered_feature_bc_matrix/*", counts)
    assert_array_equal(dropped(tmp_path / "outs").data.values, counts)
    as_h5(tmp_path / "outs/filtered_feature_bc_matrix.h5", counts)
    for folder in (tmp_path, tmp_path / "outs"):
        assert_array_equal(dropped(folder).data.values, counts)


def test_antibodies_are_left_out_unless_kept(tmp_path):
    as_h5(path := tmp_path / "a.h5", random_cells(0), antibodies=2)
    assert read_dataset([path]).data.variables == ("Qra0", "Qra1", "Qra2")
    assert read_dataset([path], ReadOptions(keep=("qra4",))).data.variables[3:] == ("Qra4",)


def test_samples_too_large_for_memory_share_their_most_variable_genes(tmp_path, monkeypatch):
    monkeypatch.setattr(h5ad, "MAX_DENSE_VALUES", 1)
    samples = [random_cells(seed, 60, 500) for seed in range(2)]
    samples[1][:, 400] += 30
    for name, counts in zip("ab", samples, strict=True):
        as_mtx(tmp_path / name / "*", counts)
    data = dropped(tmp_path).data
    assert len(data.variables) == 200 and "Qra400" in data.variables
    assert_array_equal(data.values, np.vstack(samples)[:, [int(v[3:]) for v in data.variables]])


def test_files_that_do_not_fit_or_are_cut_short_are_refused(tmp_path):
    as_mtx(tmp_path / "*", random_cells(0), 2)
    whole = (matrix := tmp_path / "matrix.mtx").read_bytes()
    for content in (whole[:30], whole[:300], whole.replace(b"\n5 40 ", b"\n4 40 ")):
        matrix.write_bytes(content)
        with pytest.raises(InputError, match=r"matrix\.mtx: .*damaged"):
            dropped(tmp_path)
    matrix.write_bytes(whole)
    (tmp_path / "genes.tsv").write_text("E1\ta\nE2\tb\n")
    with pytest.raises(InputError, match="same run"):
        dropped(tmp_path)
    (tmp_path / "genes.tsv").unlink()
    with pytest.raises(InputError, match=r"no features\.tsv"):
        dropped(matrix)
    with h5py.File(other := tmp_path / "other.h5", "w") as file:
        file["est_counts"] = [1, 2]
    with pytest.raises(InputError, match="neither AnnData nor"):
        dropped(other)
    matrix.unlink()
    (tmp_path / "barcodes.tsv").unlink()
    (tmp_path / "a.csv").write_text("time,a,b\n0,1,2\n1,5,3\n")
    assert "other.h5 was skipped" in dropped(tmp_path).notes[0]
