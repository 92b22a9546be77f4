import gzip
from itertools import product

import flowio
import numpy as np
import pytest

from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.io.cytometry.fcs import is_fcs, read_fcs
from engine.io.cytometry.preview import preview_events
from engine.io.cytometry.reader import read_cytometry
from engine.load.dataset import read_dataset
from engine.notes import with_code
from tests.io.cytometry.writing import fcs_bytes, intensities, stacked, write_fcs

COLUMNS = intensities("FL1-A :: pErk", "FL2-A :: pAkt", "FL3-A :: pS6", cells=40)


def read(path, **choices):
    return read_cytometry([path], ReadOptions(**choices), None)


def events(path):
    return np.vstack(list(read_fcs(path)[0].blocks()))


@pytest.mark.parametrize(
    ("name", "count", "marker", "median"),
    [
        ("accuri-c6.fcs", 60_661, "FL1-A", 11_251),
        ("macsquant.fcs", 66_165, "cd8 FITC-A", 4339.73),
        ("partec-pas.FCS", 33_649, "FL1", 146.231),
        ("system-ii.LMD", 10_358, "CD41 FITC", 1.446),
        ("cytek-dxp10.fcs", 20_177, "L1 530-30", 7024),
        ("stabilize.fcs", 25_000, "mRuby-A", 1.346),
        ("fc500.LMD", 27_072, "CD3-FITC", 1.15102),
        ("cyflow.fcs", 72_989, "FL_Green", 197.429),
        ("macsquant-3.1.fcs", 10_000, "B1-A", 0.080591),
        ("calibur.B08", 10_000, "FL1-H", 135.165),
        ("cytek-xp5.fcs", 23_126, "FL1", 2.916),
    ],
)
def test_real_files_have_their_known_values(shared_data, name, count, marker, median):
    dataset = read(shared_data.parent / "lab-files" / name)
    data = dataset.data
    assert data.sizes.shape == (count, 2)
    assert np.median(data.select([marker]).values) == pytest.approx(
        median, rel=1e-6, abs=0.003 * min(median, 1)
    )
    assert np.isfinite(data.values).all()


def test_real_floats_under_log_keywords_are_linear_already(shared_data):
    dataset = read_dataset([shared_data.parent / "lab-files" / "itn"])
    data = dataset.data
    cd8, cd3 = data.select(["CD8", "CD3"]).values.reshape(2, 10_000, 2).transpose(2, 0, 1)
    assert np.median(cd8, axis=1) == pytest.approx([13.0, 6.8], abs=0.05)
    assert cd3.max() == pytest.approx(9910, abs=1)
    assert with_code(dataset.notes, "linear_already") and data.linear


def test_real_file_with_one_dye_gives_no_network(shared_data):
    with pytest.raises(InputError, match="there is only FL_Green"):
        read_dataset([shared_data.parent / "lab-files" / "cyflow.fcs"])


def test_real_mass_cytometry_has_only_its_antibodies(shared_data):
    data = read_dataset([shared_data.parent / "lab-files" / "helios-with-beads.fcs"]).data
    assert data.values.shape == (5000, 35)
    assert (data.variables[0], data.variables[-1]) == ("CD64", "CD45")


def test_real_files_whose_segments_touch_are_read_from_their_ends(shared_data):
    paths = sorted((shared_data / "bcr").glob("*.fcs"))
    for path in paths:
        values = events(path)
        assert values.astype(">f4").tobytes() == path.read_bytes()[-4 * values.size :]
    assert len(paths) == 16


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
    assert np.array_equal(events(path), np.frombuffer(data, "<f4").reshape(40, 3))


@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8", "<u2", ">u2", "<u4", ">u4"])
def test_any_offset_may_be_a_byte_off_and_values_are_never_shifted(tmp_path, dtype):
    """Each end and start, in the header and the keywords, with a byte after the events or not."""
    values = np.random.default_rng(1).lognormal(5, 0.5, (60, 3)).astype(dtype)
    data, path = values.tobytes(), tmp_path / "a.fcs"
    words = {"$DATATYPE": {"f4": "F", "f8": "D"}.get(dtype[1:], "I")}
    words |= {"$BYTEORD": "1,2,3,4" if dtype[0] == "<" else "4,3,2,1"}
    words |= {f"$P{n}B": 8 * values.itemsize for n in (1, 2, 3)}
    errors = [(0, 0), (0, 1), (0, -1), (-1, 0), (1, 0)]
    for text_end, header, stated, tail in product((-1, 0, 1), errors, errors, (b"", b"0" * 8)):
        text = fcs_bytes("abc", b"", 60, words)[58:-16]
        first = 58 + len(text)
        span = np.array([first, first + len(data) - 1])
        places = {"$BEGINDATA": span[0] + stated[0], "$ENDDATA": span[1] + stated[1]}
        places = {key: f"{at:012}" for key, at in places.items()}
        text = fcs_bytes("abc", b"", 60, words | places)[58:-16]
        offsets = "".join(f"{at:8}" for at in (58, first - 1 + text_end, *span + header, 0, 0))
        path.write_bytes(f"FCS3.0    {offsets}".encode() + text + data + tail)
        assert np.array_equal(events(path), values), (text_end, header, stated, tail)


@pytest.mark.parametrize(
    "keywords",
    [
        {"$DATATYPE": None, "  $DATATYPE ": " f "},
        {"$SRC": "", " $MODE": "L", "$MODE": None},
        {"$P1R": "NA", "$P2R": None, "$P3R": "-Inf", "$P1G": "NA", "$TIMESTEP": "none"},
        {"$P1E": "4,1", "$P2E": "4,0,1,0", "$P3E": "NA", "$P1R": 1024},
        {"$P1E": None, "$NEXTDATA": None, "$MODE": None, "$TOT": "40.0"},
        {"$P1G": 4, "transformation": "applied"},
    ],
)
def test_floats_stay_as_stored_whatever_needless_keywords_say(tmp_path, keywords):
    assert np.array_equal(
        events(write_fcs(tmp_path / "a.fcs", COLUMNS, keywords)), stacked(COLUMNS)
    )


@pytest.mark.parametrize(("bits", "dtype"), [(10, "<u2"), (14, "<u2"), (7, "u1"), (30, "<u4")])
def test_bits_are_stored_in_whole_bytes(tmp_path, bits, dtype):
    values = np.random.default_rng(bits).integers(0, 2**bits, (50, 2))
    words = {"$DATATYPE": "I", "$P1B": bits, "$P2B": bits, "$P1R": 2**bits, "$P2R": "NA"}
    data = (values | 1 << bits).astype(dtype).tobytes()
    (path := tmp_path / "a.lmd").write_bytes(fcs_bytes("ab", data, 50, words))
    assert np.array_equal(events(path), values)


def test_folder_is_searched_for_fcs_files_by_their_contents(tmp_path):
    whole = write_fcs(tmp_path / "Data.001", COLUMNS).read_bytes()
    (tmp_path / "Data.B08").write_bytes(whole)
    (tmp_path / "packed.fcs.gz").write_bytes(gzip.compress(whole))
    (tmp_path / "Settings.002").write_bytes(b"Cytometer Type: FACSCalibur")
    data = read_dataset([tmp_path]).data
    assert data.conditions == ("Data.001", "Data.B08", "packed.fcs.gz")
    assert np.array_equal(data.values, np.tile(stacked(COLUMNS), (3, 1)))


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
        ({"$DATATYPE": "I", "$P1E": "400,1"}, "amplification"),
        ({"$DATATYPE": "I", "$P1E": "4,1", "$P1R": "NA"}, r"\$P1R"),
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
    assert read_fcs(path)[0].channels[0].detector == "FL1-A"
    assert np.array_equal(events(path), stacked(COLUMNS) / [2, 1, 1])
