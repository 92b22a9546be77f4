import flowio
import numpy as np
import pytest

from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.io.cytometry.fcs import FcsFile, is_fcs
from engine.io.cytometry.preview import preview_events
from engine.io.cytometry.reader import read_cytometry
from tests.io.cytometry.writing import fcs_bytes, intensities, stacked, write_fcs

COLUMNS = intensities("FL1-A :: pErk", "FL2-A :: pAkt", "FL3-A :: pS6", cells=40)


def read(path, **choices):
    return read_cytometry([path], ReadOptions(**choices), None)


def events(path):
    return np.vstack(list(FcsFile(path).blocks()))


@pytest.mark.parametrize(
    ("name", "count", "marker", "median"),
    [
        ("accuri-c6.fcs", 60_661, "FL1-A", 11_251),
        ("macsquant.fcs", 66_165, "cd8 FITC-A", 4339.73),
        ("partec-pas.FCS", 33_649, "FL1", 146.231),
        ("system-ii.LMD", 10_358, "CD41 FITC", 1.446),
        ("cytek-dxp10.fcs", 20_177, "L1 530-30", 7024),
        ("stabilize.fcs", 25_000, "mRuby-A", 1.346),
        ("itn/itn_02.fcs", 10_000, "CD8", 1.124),
        ("itn/itn_03.fcs", 10_000, "CD8", 1.063),
        ("cytek-xp5.fcs", 23_126, "FL1", 2.916),
    ],
)
def test_real_files_have_their_known_values(shared_data, name, count, marker, median):
    dataset = read(shared_data.parent / "lab-files" / name)
    data = dataset.data
    assert data.sizes.shape == (count, 2)
    assert np.median(data.select([marker]).values) == pytest.approx(median, rel=1e-6, abs=0.003)
    assert np.isfinite(data.values).all()
    assert any("exceed its range" in note for note in dataset.notes) == name.startswith("itn")


@pytest.mark.parametrize("name", ["macsquant.fcs", "system-ii.LMD", "cytek-dxp10.fcs"])
def test_real_events_equal_flowios(shared_data, name):
    path = shared_data.parent / "lab-files" / name
    assert np.allclose(events(path)[:, 1:], flowio.FlowData(path).as_array()[:, 1:])


def test_accuri_has_one_variable_for_each_detector(shared_data):
    data = read(shared_data.parent / "lab-files" / "accuri-c6.fcs").data
    assert data.variables == ("FL1-A", "FL2-A", "FL3-A", "FL4-A")


def test_file_written_by_flowio_reads_back(tmp_path):
    with (tmp_path / "tube.dat").open("wb") as file:
        flowio.create_fcs(file, stacked(COLUMNS).ravel(), ["a", "b", "c"], ["TGF-β", "x/y", ""])
    data = read(tmp_path / "tube.dat").data
    assert is_fcs(tmp_path / "tube.dat") and not is_fcs(tmp_path)
    assert (data.variables, data.conditions) == (("TGF-β", "x/y", "c"), ("tube",))
    assert np.array_equal(data.values, stacked(COLUMNS))


@pytest.mark.parametrize("order", ["little", "big"])
def test_mixed_widths_are_masked_and_made_linear(tmp_path, order):
    widths, stored = (1, 2, 3, 4, 8), np.random.default_rng(0).integers(0, 256, (30, 5))
    flags = (0, 1 << 15, 1 << 20, 1 << 31, 1 << 40)
    data = b"".join(
        (int(value) | flag).to_bytes(width, order)
        for row in stored
        for value, flag, width in zip(row, flags, widths, strict=True)
    )
    words = {"$DATATYPE": "I", "$BYTEORD": "1,2" if order == "little" else "4,3,2,1"}
    for n, width in enumerate(widths, start=1):
        words |= {f"$P{n}B": 8 * width, f"$P{n}R": 256}
    words |= {"$P2E": "4,0", "$P3E": "2,0.1", "$P3G": 8, "$P4G": 4, "$P5R": 1000}
    (path := tmp_path / "a.lmd").write_bytes(fcs_bytes("abcde", data, 30, words))
    a, b, c, d, e = stored.T
    assert np.allclose(events(path).T, [a, 10 ** (b / 64), 0.1 * 10 ** (c / 128), d / 4, e])


@pytest.mark.parametrize(
    "quirk",
    [
        {"keywords": {"$ENDDATA": None}},
        {"keywords": {"$ENDDATA": lambda first, last: first}},
        {"keywords": {"$BEGINDATA": lambda first, last: first - 8}},
        {"keywords": {"$BEGINDATA": 100, "$ENDDATA": 579}},
        {"header": lambda first, last: (first + 4, last)},
        {"header": lambda first, last: (0, 0)},
        {"header": lambda first, last: (first, last + 1), "keywords": {"$ENDDATA": None}},
        {"version": "2.0", "keywords": dict.fromkeys(["$TOT", "$BEGINDATA", "$ENDDATA"])},
        {"keywords": {"$BEGINANALYSIS": 10**7, "$ENDANALYSIS": 10**15}},
        {"keywords": {"$P1S": "", "$P2S": ""}},
        {"delimiter": "\f"},
        {"delimiter": "\\"},
    ],
)
def test_instruments_quirks_give_the_right_values(tmp_path, quirk):
    assert np.array_equal(events(write_fcs(tmp_path / "a.fcs", COLUMNS, **quirk)), stacked(COLUMNS))


@pytest.mark.parametrize("padding", [b"", b"   "])
@pytest.mark.parametrize("first_byte", [b"F", b"/", b" ", b"\0"])
@pytest.mark.parametrize("shifts", [(1, 0, 1), (1, 0, 0), (0, -1, 0)])
def test_keywords_and_events_may_claim_one_byte(tmp_path, shifts, first_byte, padding):
    """`shifts` are the errors of the keywords' end, and of the events' start and end."""
    data = first_byte + stacked(COLUMNS).astype("<f4").tobytes()[1:]
    whole = fcs_bytes(COLUMNS, data, 40, dict.fromkeys(["$BEGINDATA", "$ENDDATA"]))
    text = whole[58 : -len(data)].rstrip() + padding
    first = 58 + len(text)
    offsets = np.add([first - 1, first, first + len(data) - 1], shifts)
    header = "FCS3.0    " + "".join(f"{at:8}" for at in (58, *offsets, 0, 0))
    (path := tmp_path / "a.fcs").write_bytes(header.encode() + text + data)
    if padding and shifts == (0, -1, 0):  # the events fit as well a byte sooner
        with pytest.raises(InputError, match="where the events start"):
            events(path)
    else:
        assert np.array_equal(events(path), np.frombuffer(data, "<f4").reshape(40, 3))


def test_first_of_two_data_sets_is_read(tmp_path):
    path = write_fcs(tmp_path / "a.lmd", COLUMNS, {"$NEXTDATA": lambda first, last: last + 1})
    second = write_fcs(tmp_path / "b", intensities("x", "y"))
    path.write_bytes(path.read_bytes() + second.read_bytes())
    assert np.array_equal(events(path), stacked(COLUMNS))


def test_supplemental_keywords_are_read(tmp_path):
    extra = b"/$P1G/2/"
    words = {"$BEGINSTEXT": lambda _, last: last + 1, "$ENDSTEXT": lambda _, last: last + 8}
    path = write_fcs(tmp_path / "a.fcs", COLUMNS, words)
    path.write_bytes(path.read_bytes() + extra)
    assert np.array_equal(events(path), stacked(COLUMNS) / [2, 1, 1])


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"$BEGINDATA": lambda a, b: a - 8, "$ENDDATA": lambda a, b: b - 8}, "disagree"),
        ({"$TOT": 10**15}, "promises"),
        ({"$TOT": 20}, "promises 20 events, but it holds 40"),
        ({"$TOT": 0}, "no events"),
        ({"$TOT": "9" * 5000}, "number"),
        ({"$PAR": 10**9}, r"\$PAR"),
        ({"$PAR": None}, r"\$PAR is missing"),
        ({"$MODE": "U"}, "list mode"),
        ({"$DATATYPE": "A"}, 'type "A"'),
        ({"$DATATYPE": "I", "$P1B": 10}, "10 bits"),
        ({"$BYTEORD": "3,4,1,2"}, "byte order"),
        ({"$P1E": "400,1"}, "amplification"),
    ],
)
def test_impossible_keywords_are_refused(tmp_path, keywords, cause):
    with pytest.raises(InputError, match=f"a.fcs: .*{cause}"):
        read(write_fcs(tmp_path / "a.fcs", COLUMNS, keywords))


def test_file_cut_anywhere_is_refused_as_cut_short(tmp_path):
    path = write_fcs(tmp_path / "a.fcs", COLUMNS)
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 7), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short"):
            read(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("datatype", ["F", "I"])
def test_corrupted_file_is_refused_or_keeps_its_events_in_place(tmp_path, datatype):
    words = {"$DATATYPE": datatype, "$P2E": "4,1", "$P1G": 2, "SPILL": "2,1,2,1,0.1,0.2,1"}
    path = write_fcs(tmp_path / "a.fcs", COLUMNS, words)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    start = len(whole) - 40 * 12
    refused = 0
    for first, last in [(0, 58), (58, start), (58, start), (start, len(whole))] * 150:
        damaged = bytearray(whole)
        for at in rng.integers(first, last, rng.integers(1, 4)):
            damaged[at] = rng.choice([*b"0123456789/,-e $", *rng.integers(0, 256, 8)])
        path.write_bytes(damaged)
        try:
            assert len(read(path).data.values) == 40
        except InputError as error:
            assert str(error).startswith("a.fcs")
            refused += 1
    assert 100 < refused < 450


def test_watcher_follows_the_reading_and_can_end_it(tmp_path):
    path = write_fcs(tmp_path / "a.fcs", intensities("a", "b", "c", "d", cells=200_000))
    shares = []
    read_cytometry([path], ReadOptions(), lambda share, what: shares.append(share))
    assert len(shares) > 4 and shares == sorted(shares) and shares[-1] == 1

    def cancel(share, what):
        if share:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        read_cytometry([path], ReadOptions(), cancel)


def test_preview_is_a_bounded_sample_of_every_channel(tmp_path):
    columns = intensities("FSC-A", "FSC-H", "V1-A :: Live/Dead", "B1-A :: CD4", cells=100_000)
    names, values = preview_events([write_fcs(tmp_path / "a.fcs", columns)], ReadOptions(), 500)
    assert names == ("FSC-A", "FSC-H", "Live/Dead", "CD4") and len(values) == 500
    assert set(map(tuple, values)) < set(map(tuple, stacked(columns)))


@pytest.mark.parametrize("delimiter", "/\\|\f")
def test_vendors_keywords_do_not_disturb_the_standard_ones(tmp_path, delimiter):
    words = {"Mode": "Purity", "P1N": "other", "FOLDER": f"data{delimiter}", "$P1G": 2, "P1G": 8}
    path = write_fcs(tmp_path / "a.fcs", COLUMNS, words, delimiter=delimiter)
    assert FcsFile(path).channels[0].detector == "FL1-A"
    assert np.array_equal(events(path), stacked(COLUMNS) / [2, 1, 1])
