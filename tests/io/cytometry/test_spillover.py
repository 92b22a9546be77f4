import numpy as np
import pytest

from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.io.cytometry.reader import read_cytometry
from tests.io.cytometry.writing import intensities, spillover_keyword, stacked, write_fcs

NAMES = ("FITC-A", "PE-A", "APC-A")
SHARES = np.array([[1, 0.25, 0], [0.05, 1, 0.1], [0, 0.02, 1]])
TRUE = stacked(intensities(*NAMES))
RAW = dict(zip(NAMES, (TRUE @ SHARES).T, strict=True))
KEYWORD = spillover_keyword(NAMES, SHARES)


@pytest.fixture
def read(tmp_path):
    def read(keywords, columns=RAW, matrix=None, **choices):
        if matrix:
            choices["spillover"] = tmp_path / "matrix.csv"
            choices["spillover"].write_text(matrix)
        path = write_fcs(tmp_path / "a.fcs", columns, keywords)
        return read_cytometry([path], ReadOptions(**choices)).data.values

    return read


@pytest.mark.parametrize(
    "keywords",
    [
        *({key: KEYWORD} for key in ("$SPILLOVER", "SPILL", "$SPILL", "spillover", "$COMP")),
        {"$SPILLOVER": KEYWORD, "SPILL": KEYWORD},
        {"SPILL": spillover_keyword([3, 2, 1], SHARES[::-1, ::-1])},
        {"SPILL": spillover_keyword(NAMES, 100 * SHARES)},
        {"SPILL": KEYWORD.replace(".", ",")},
    ],
)
def test_files_matrix_is_applied_once(read, keywords):
    assert np.allclose(read(keywords), TRUE)


def test_values_stay_raw_where_nothing_is_to_be_undone(read):
    assert np.allclose(read({"SPILL": "broken"}, compensate=False), TRUE @ SHARES)
    assert np.allclose(read({"$COMP": spillover_keyword([], SHARES)}), TRUE @ SHARES)
    for shares in ([], 0 * SHARES, np.eye(3) + 1e-6):
        assert np.array_equal(read({"SPILL": spillover_keyword(NAMES, shares)}), read({}))


@pytest.mark.parametrize("form", ["<{}>", "Comp-{}", "FJComp-{}"])
@pytest.mark.parametrize("done", [1, 3])
def test_compensated_channels_are_left_alone(read, form, done):
    columns = {form.format(name): TRUE[:, at] for at, name in enumerate(NAMES[:done])}
    columns |= {name: RAW[name] for name in NAMES[done:]}
    assert np.allclose(read({"SPILL": KEYWORD}, columns), TRUE)


@pytest.mark.parametrize(
    "matrix",
    [
        "FITC-A,PE-A,APC-A\n1,.25,0\n.05,1,.1\n0,.02,1\n",
        ",FITC-A :: a,PE-A :: b,APC-A\nAPC-A,0,.02,1\nFITC-A :: a,1,.25,0\nPE-A :: b,.05,1,.1\n",
        "FITC.A;PE.A;APC.A\nx;1;0,25;0\ny;0,05;1;0,1\nz;0;0,02;1\n",
        "My matrix\n<\t>\nFITC-A\tPE-A\tAPC-A\n100%\t25%\t0%\n5%\t100%\t10%\n0%\t2%\t100%\n",
        "Fluorochrome,- % Fluorochrome,Spectral Overlap\n"
        "PE,FITC,25\nFITC,PE,5\nAPC,PE,10\nPE,APC,2\n",
    ],
)
def test_users_matrix_replaces_the_files(read, matrix):
    assert np.allclose(read({"SPILL": "2,FITC-A,PE-A,1,0.5,0.5,1"}, matrix=matrix), TRUE)


@pytest.mark.parametrize(
    ("keyword", "matrix", "cause"),
    [
        ("2,FITC-A,PE-A,1,1,1,1", None, "singular"),
        ("2,FITC-A,PE-A,1,0,25,0,05,1", None, "not a square matrix"),
        ("2,FITC-A,PE-A,0,1,1,0", None, "diagonal"),
        ("2,PE-A,PE-A,1,0,0,1", None, "twice"),
        (None, "FITC-A,PEE-A\n1,0.1\n0,1\n", 'Did you mean "PE-A"'),
        (None, "FITC-A,PE-A,APC-A\n1,0.1,0\n0,1,0\n", "not square"),
        (None, "FITC-A,PE-A\n1,0.1\n0,x\n", 'row 3: "x" is not a number'),
        (None, "a,b\nc,d\n", "not a spillover matrix"),
    ],
)
def test_unusable_matrix_is_refused(read, keyword, matrix, cause):
    with pytest.raises(InputError, match=cause):
        read({"SPILL": keyword}, matrix=matrix)


def test_saturation_that_compensation_hides_is_named(tmp_path):
    clipped = RAW | {"PE-A": np.minimum(RAW["PE-A"], 799)}
    path = write_fcs(tmp_path / "a.fcs", clipped, {"SPILL": KEYWORD, "$P2R": 800})
    assert "saturated in PE-A, so" in read_cytometry([path], ReadOptions()).notes[-1]
