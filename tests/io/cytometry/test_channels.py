import numpy as np
import pytest

from engine.data.dataset import Dataset
from engine.data.read_options import Gate, ReadOptions
from engine.data.snapshots import Snapshots
from engine.errors import InputError
from engine.io.cytometry.channels.names import Channel
from engine.io.cytometry.channels.panel import Panel
from engine.io.cytometry.exported_tables import tidy_channels
from engine.io.cytometry.preview import preview_events
from engine.io.cytometry.reader import read_cytometry
from engine.load.dataset import read_dataset
from tests.io.cytometry.writing import fcs_bytes, intensities, stacked, write_fcs

MARKERS = ("B1-A :: pErk", "R1-A :: pAkt")


def variables(*headers, keep=()):
    panel = Panel(list(map(Channel.from_header, headers)), keep, "a.fcs")
    return [panel.names[at] for at in panel.variables.values()]


def table(*headers):
    values = stacked(intensities(*headers))
    data = Snapshots(headers, values, ("a", "b"), np.arange(200) % 2, None, np.arange(200) % 4)
    return Dataset(data, (), "")


@pytest.fixture
def fcs_files(tmp_path):
    return lambda *names: [
        write_fcs(tmp_path / f"{name}.fcs", intensities(*MARKERS, seed=seed))
        for seed, name in enumerate(names)
    ]


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ("Time; HDR-TM :: Time; TIME; TimeMSW", "clock"),
        ("FSC-A; SSC-B-H; FS Lin; FSC-H :: FSC-Height; FSC.A; SSC 488/10-A; SS INT LIN", "scatter"),
        ("HDR-CE; Event_length; Cell_length; Center; Offset; Width; Residual; Event #", "house"),
        ("V-A :: Live/Dead; V-A :: Zombie NIR; V-A :: L/D Aqua; V-A :: 7-AAD; PI-A", "live"),
        ("Pt195Di :: 195Pt_Cisplatin; Pt195Di; FL4-A :: PI/PE-Cy5-A; V-A :: FVS780", "live"),
        ("Ir191Di :: 191Ir_DNA1; Ir193Di :: 193Ir; V-A :: DAPI; V-A :: Hoechst 33342", "DNA"),
        ("Ce140Di :: 140Ce_EQ_Beads; Ce140Di", "beads"),
        ("Pd102Di :: 102Pd; Pd104Di :: BC2; Y89Di :: CD45 barcode", "barcode"),
        ("FSCA; SSCW; FS-Peak-Lin; 488-FSC1-Height; FS00-A; 405-SALS(Area); FSC-HLog", "scatter"),
        ("(Ir191)Di :: Cells; Ir193Di :: NA; DNA-1(Ir191)Dd; 191Ir; V-A :: Syto 41", "DNA"),
        ("tSNE_1; t-SNE 2; UMAP1; X_umap.2; optsne_1; umap_x_3F7K; PC_12; P9 :: viSNE1", "coord"),
        ("FlowSOM_cluster; cluster; seurat_clusters; Phenograph_k30; RNA_snn_res.0.5", "cluster"),
        ("Event.No; OmiqFileIndex; Original_ID; Orig_Row_Number", "identifier"),
        ("nCount_RNA; percent.mt; remove_from_all; pct_counts_mt", "quality"),
        ("PE-Cy7-A; FL5-A :: APC-Cy7-A; Xe131Di :: 131Xe; YL2-A; FL3", "no marker name"),
        ("B1-H :: pErk; B1-W; R1-H", "another reading"),
    ],
)
def test_technical_channels_are_left_out_until_asked_for(headers, reason):
    for header in headers.split("; "):
        panel = Panel(list(map(Channel.from_header, [*MARKERS, header])), (), "a.fcs")
        assert list(panel.reasons) == [2] and reason in panel.reasons[2], header
        assert len(variables(*MARKERS, header, keep=[panel.names[2].upper()])) == 3


def test_markers_that_resemble_technical_channels_stay():
    markers = (
        "DNAM-1; TIM-3; Livin; Oliver; DNA-PK; p-DNA-PKcs; PI3K; PI 3-kinase; GST-pi; TIMELESS; "
        "BCL2; BCL-6; SS18; FSCN1; FST; DEAD-box 3; LD78; APC; B220; PD-1; Cd112; HLA-A; IdU; CD140"
        "; Clusterin; PCNA; SNED1; PC1; SOM; Catalog; Myelin; Histone cluster 1"
    )
    for marker in markers.split("; "):
        for detector in ("V1-A", "DAPI-A", "Pt195Di"):
            assert variables(*MARKERS, f"{detector} :: {marker}")[2:] == [marker]
        if marker != "APC":
            assert variables(*MARKERS, marker)[2:] == [marker]


def test_best_reading_of_each_detector_is_kept():
    assert variables("FL1-H", "FL1-W", "FL1-A", "FL2-W", "FL2-H") == ["FL1-A", "FL2-H"]
    assert variables("FL2-A", "FL2-H :: CD4") == ["CD4"]
    assert variables("FITC-A", "Comp-FITC-A") == ["Comp-FITC-A"]
    assert variables(*MARKERS, "GFP-A")[2] == "GFP-A"


@pytest.mark.parametrize(
    "readings",
    [
        "FL1-Lin; FL1-Peak-Lin; FL1-Log; FL1-Peak-Log",
        "FL6-Area; FL6-Log_Height; FL6-Height; FL6-Log_Area; FL6-Width",
        "GRN-HLin; GRN-HLog; GRN-W",
        "FL2A; FL2H; FL2W",
        "FL 1 Log Comp; FL 1 Log",
        "FL1 INT LOG; FL1 PEAK LOG; FL1 TOF",
        "488-Grn(Area); 488-Grn(Peak)",
        "X.FITC.A.; FITC.A; FITC.H",
    ],
)
def test_readings_are_known_in_each_instruments_spelling(readings):
    names = readings.split("; ")
    assert variables(*names) == variables(*reversed(names)) == names[:1]


@pytest.mark.parametrize(("steps", "kept"), [(1024, "FL2-H"), (65536, "FL2-A")])
def test_log_height_stands_for_a_detector_whose_area_is_coarse(tmp_path, steps, kept):
    stored = np.random.default_rng(0).integers(0, 1024, (50, 3)).astype("<u2")
    words = {"$DATATYPE": "I", "$P2E": "4,0", "$P3E": "4,0", "$P1R": steps}
    words |= {"$P2R": 1024, "$P3R": 1024} | {f"$P{n}B": 16 for n in (1, 2, 3)}
    path = tmp_path / "a.fcs"
    path.write_bytes(fcs_bytes(["FL2-A", "FL2-H", "FL1-H"], stored.tobytes(), 50, words))
    assert read_cytometry([path], ReadOptions()).data.variables == (kept, "FL1-H")


def test_empty_area_of_an_exported_table_gives_way_to_the_height():
    given = table("FSC-H", "FL1-H", "FL2-H", "FL2-A")
    given.data.values[::2, 3] = 0
    assert tidy_channels(given, ReadOptions()).data.variables == ("FL1-H", "FL2-H")


@pytest.mark.parametrize(
    "headers",
    [
        "150Nd_pErk; 153Eu_pAkt; 191Ir_DNA1; 195Pt_Cisplatin",
        "pErk(Nd150)Di; pAkt(Eu153)Di; DNA(Ir191)Di; Cell_length",
        "Nd150_pErk; Eu153_pAkt; Ir193; Pt195",
        "pErk; pAkt; DNA1; DNA2; Cisplatin; Event_length",
        "pErk; pAkt; PC1; PC2; UMAP_1; leiden; Location_Center_X; AreaShape_Area; nFeature_RNA",
    ],
)
def test_tables_lose_the_channels_that_files_lose(headers):
    given = table(*(names := headers.split("; ")))
    dataset = tidy_channels(given, ReadOptions())
    assert list(dataset.data.variables) == variables(*names) == names[:2]
    assert [each.column for each in dataset.left_out] == names[2:]
    assert len(tidy_channels(given, ReadOptions(keep=(names[2],))).data.variables) == 3


def test_table_of_cells_with_their_analysis(shared_data):
    dataset = read_dataset([shared_data.parent / "cases" / "more" / "meta.csv"])
    assert dataset.data.variables == ("Raf", "Mek", "Erk")


@pytest.mark.parametrize(
    "form",
    ["V{}-A", "V{0} (4{0:02})-A", "405CH{}-A", "V4{:02}-A", "FL{0}-A :: 405nm - 4{0:02}/9-A"],
)
def test_raw_spectra_are_refused_unless_unmixed_dyes_come_with_them(tmp_path, form):
    raw, path = [form.format(n) for n in range(1, 15)], tmp_path / "a.fcs"
    labelled = [f"{name.partition(' ::')[0]} :: CD{n}" for n, name in enumerate(raw[:3])]
    for names in (raw, labelled + raw[3:]):
        with pytest.raises(InputError, match=r"a\.fcs: .*Unmix"):
            read_dataset([write_fcs(path, intensities("FSC-A", *names))])
        with pytest.raises(InputError, match="Unmix"):
            tidy_channels(table(*names), ReadOptions())
    write_fcs(path, intensities(*raw, "BV421-A", "PE-A"))
    assert read_dataset([path]).data.variables == ("BV421-A", "PE-A")
    write_fcs(path, intensities(*raw[:8]))
    assert len(read_dataset([path]).data.variables) == 8


def test_spectral_instrument_with_a_detector_for_each_dye_is_read(tmp_path):
    columns = intensities("V1-A :: CD4", "V2-A :: CD8", *(f"V{n}-A" for n in range(3, 15)))
    path = write_fcs(tmp_path / "a.fcs", columns, {"SPILL": "2,V1-A,V2-A,1,0.1,0.1,1"})
    assert read_dataset([path]).data.variables == ("CD4", "CD8")


def test_channels_with_one_marker_name_are_told_apart():
    assert variables("B1-A :: CD4", "R1-A :: CD4") == ["CD4 (B1-A)", "CD4 (R1-A)"]
    assert len(set(variables("FL1", "FL1", "FL1"))) == 3


def test_control_tubes_are_left_out_and_named(fcs_files):
    controls = ["Unstained", "Compensation Controls_FITC Stained Control", "FMO_CD4", "comp_PE"]
    files = fcs_files("control", "Compound 7", *controls)
    dataset = read_cytometry(files, ReadOptions())
    assert dataset.data.conditions == ("control", "Compound 7")
    assert [each.column for each in dataset.left_out] == [f"{name}.fcs" for name in controls]
    assert "Unstained.fcs" in dataset.notes[0]
    assert (
        read_cytometry(files, ReadOptions(keep=("unstained.fcs",))).data.conditions[2]
        == "Unstained"
    )
    assert read_cytometry(files[2:3], ReadOptions()).data.conditions == ("Unstained",)


def test_sample_sheet_groups_files(fcs_files, tmp_path):
    sheet = tmp_path / "samples.csv"
    sheet.write_text("sample,condition,donor\nA.fcs,PMA,1\nb,rest,1\nc,pma ,2\n")
    dataset = read_cytometry(fcs_files("a", "b", "c", "d"), ReadOptions(samples=sheet))
    data = dataset.data
    assert data.conditions == ("PMA", "rest") and dataset.left_out[0].column == "d.fcs"
    assert data.condition_of[::200].tolist() == [0, 1, 0]
    assert data.replicate_of[::200].tolist() == [0, 1, 2]
    sheet.write_text("sample,condition,time\na,PMA,5min\nb,PMA,1h\n")
    data = read_cytometry(fcs_files("a", "b"), ReadOptions(samples=sheet)).data
    assert data.conditions == ("PMA 5min", "PMA 60min") and data.replicate_of is None


def test_panels_are_matched_by_marker(tmp_path):
    one = intensities("B1-A :: cd8 FITC-A", "R1-A :: pErk", "V1-A :: CD4", "FSC-A")
    two = intensities("V1-A :: CD3", "B1-A :: p-ERK", "R1-A :: CD8 APC-A", seed=1)
    files = [write_fcs(tmp_path / "one.fcs", one), write_fcs(tmp_path / "two.fcs", two)]
    dataset = read_cytometry(files, ReadOptions())
    assert dataset.data.variables == ("cd8 FITC-A", "pErk") and dataset.data.sizes is None
    assert np.array_equal(dataset.data.values[200:], stacked(two)[:, [2, 1]])
    assert dataset.left_out[0].reason == "it is not measured in two.fcs"
    assert any("CD4, CD3" in note for note in dataset.notes)
    write_fcs(files[1], intensities("x", "y"))
    with pytest.raises(InputError, match=r"two\.fcs has the markers x, y"):
        read_cytometry(files, ReadOptions())


def test_exported_table_is_treated_as_the_file_would_be():
    given = table("FSC-A", "FSC-H", "SSC-A", "Comp-FITC-A :: CD4", "PE-A :: CD8", "V-A :: Live")
    gate = Gate("Live", "fsc-a", ((0, 0), (400, 0), (400, 1e6), (0, 1e6)))
    data = tidy_channels(given, ReadOptions(gates=(gate,))).data
    kept = given.data.values[:, 5] <= 400
    assert data.variables == ("CD4", "CD8")
    assert np.array_equal(data.values, given.data.values[kept][:, 3:5])
    assert np.array_equal(data.sizes, given.data.values[kept][:, [0, 2]])
    assert np.array_equal(data.replicate_of, given.data.replicate_of[kept])
    assert tidy_channels(given, ReadOptions(adjust_size=False)).data.sizes is None


def test_exported_table_can_be_previewed(tmp_path):
    path = tmp_path / "a.csv"
    values = stacked(intensities("a", "b", "c"))
    np.savetxt(path, values, delimiter=",", header=",".join(["FSC-A", *MARKERS]), comments="")
    names, shown = preview_events([path], ReadOptions(), 1000)
    assert names == ("FSC-A", "pErk", "pAkt") and np.allclose(shown, values)


def test_other_tables_are_untouched():
    given = table("FS", "Width", "DNA", "VEGF-A", "VEGF", "COMP-1", "FSCN1")
    assert tidy_channels(given, ReadOptions()) is given


def test_what_is_left_out_of_an_export_can_be_brought_back(tmp_path):
    path, headers = tmp_path / "a.csv", ["FSC-A", "V1-A :: Live", *MARKERS]
    values = stacked(intensities(*headers))
    np.savetxt(path, values, delimiter=",", header=",".join(headers), comments="")
    keep = tuple(each.column for each in read_dataset([path]).left_out)
    data = read_dataset([path], ReadOptions(keep=keep)).data
    assert data.variables == ("FSC-A", "Live", "pErk", "pAkt") and data.sizes is None


def test_keeping_what_does_not_exist_is_refused(fcs_files):
    with pytest.raises(InputError, match='Did you mean "pErk"'):
        read_cytometry(fcs_files("a"), ReadOptions(keep=("pErk2",)))


def test_a_sorters_records_are_no_variables(tmp_path):
    records = ["TLSW", "Event Info", "SORT", "ROI Bits 1-16", "Tray X", "Index", "GoodCells"]
    path = write_fcs(tmp_path / "sorted.fcs", intensities("pErk", "SORT1", *records))
    assert read_dataset([path]).data.variables == ("pErk", "SORT1")
