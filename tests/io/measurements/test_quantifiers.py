"""An experiment, written as each quantifier writes it, reads back equal."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from engine.batch.sources import sources_in
from engine.data.dataset import AmbiguousError
from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.load.classify import sort_files
from engine.load.dataset import read_dataset
from engine.load.load import load, request_for
from engine.load.request import LoadRequest

HOURS = (0, 1, 4, 12)
NAMES = [f"{series}_{hour}h" for series in ("ko", "wt") for hour in HOURS]


def tabbed(header, *columns):
    rows = pd.DataFrame(dict(enumerate(columns))).to_csv(sep="\t", header=False, index=False)
    return header.replace(" ", "\t") + "\n" * bool(header) + rows


def salmon(counts):
    return tabbed(
        "Name Length EffectiveLength TPM NumReads", counts.index, 900, 7.5, 0.3, counts.array
    )


def kallisto(counts):
    return tabbed(
        "target_id length eff_length est_counts tpm", counts.index, 90, 7.5, counts.array, 0.3
    )


def rsem(counts):
    header = "gene_id transcript_id(s) length effective_length expected_count TPM FPKM pme_TPM"
    return tabbed(header, counts.index, "t1,t2", 900, 7.5, counts.array, 0.3, 0.2, 0.1)


def rsem_isoforms(counts):
    header = "transcript_id gene_id length effective_length expected_count TPM FPKM IsoPct"
    return tabbed(header, counts.index, "g", 900, 7.5, counts.array, 0.3, 0.2, 100)


def star(counts, strand=2):
    few, both = counts.array // 50, counts.array // 2
    columns = [(counts.array, both, both), (few + counts.array, counts.array, few)][strand > 0]
    columns = columns if strand < 2 else (columns[0], columns[2], columns[1])
    return "N_unmapped\t9\t9\t9\nN_noFeature\t5\t90000\t5\n" + tabbed("", counts.index, *columns)


def gdc(counts):
    header = "gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded"
    values = counts.array
    text = tabbed(
        header, "E" + counts.index, counts.index, "a", values, values // 2, values // 2, 0.3
    )
    return "# gene-model: GENCODE v36\n" + text.replace("\n", "\nN_unmapped\t\t\t9\t9\t9\n", 1)


def htseq(counts):
    return tabbed("", counts.index, counts.array) + "__no_feature\t9\n"


def htseq_with_attributes(counts):
    return (
        tabbed("", "E" + counts.index, "coding", counts.index, 1, counts.array)
        + "__ambiguous\t\t\t\t9\n"
    )


def feature_counts(counts):
    header = "Geneid Chr Start End Strand Length /data/Aligned.out.bam"
    return "# Program:featureCounts\n" + tabbed(
        header, counts.index, 1, 1, 80, "+", 80, counts.array
    )


def plain(counts):
    return tabbed("gene TPM count", counts.index, 0.3, counts.array).replace("\t", ",")


LAYOUTS = {
    "{}/quant.sf": salmon,
    "{}_quant/quant.sf.gz": salmon,
    "{}.quant.genes.sf": salmon,
    "{}/kallisto/abundance.tsv": kallisto,
    "{}.genes.results": rsem,
    "{0}/{0}.isoforms.results": rsem_isoforms,
    "{}ReadsPerGene.out.tab": star,
    "{}/ReadsPerGene.out.tab": lambda counts: star(counts, 1),
    "{}_ReadsPerGene.out.tab": lambda counts: star(counts, 0),
    "{}/star_gene_counts.tsv": gdc,
    "{}.htseq.counts.txt.gz": htseq,
    "{}/counts.txt": htseq_with_attributes,
    "{}.featureCounts.txt": feature_counts,
    "{}.csv": plain,
}


def random_counts(seed, genes=6, names=NAMES):
    rng = np.random.default_rng(seed)
    levels = rng.lognormal(5, 2, (genes, 1))
    index = ["dl", "Dl", *(f"Qra{at}" for at in range(genes - 2))]
    return pd.DataFrame(rng.poisson(levels + 20, (genes, len(names))), index, names)


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def save_all(folder, counts, pattern, writer=None):
    writer = writer or LAYOUTS[pattern]
    return [save(folder / pattern.format(name), writer(counts[name])) for name in counts]


def dropped(*paths):
    return load(request_for(sort_files(paths))).dataset


def assert_holds(dataset, counts):
    data = dataset.data
    assert (data.names, data.times.tolist()) == (("ko", "wt"), [60 * h for h in HOURS] * 2)
    assert data.variables == tuple(counts.index)
    assert_allclose(data.values, counts.T)


@pytest.mark.parametrize("pattern", LAYOUTS)
def test_samples_read_back_equal_as_a_folder_or_as_files(tmp_path, pattern):
    counts = random_counts(len(pattern))
    files = save_all(tmp_path, counts, pattern)
    for paths in ([tmp_path], files[::-1], sorted(tmp_path.iterdir())):
        dataset = dropped(*paths)
        assert_holds(dataset, counts)
        assert sorted(dataset.files) == sorted(files)
        assert [note.code for note in dataset.notes].count("quantified") == 1


@pytest.mark.parametrize("pattern", LAYOUTS)
def test_a_sample_sheet_may_name_the_sample_or_its_file(tmp_path, pattern):
    counts = random_counts(0, names=[f"SRR{at}" for at in range(8)])
    save_all(tmp_path, counts, pattern)
    for spelled in ("{}", pattern):
        rows = (
            f"{spelled.format(a)},{b.replace('_', ',')}" for a, b in zip(counts, NAMES, strict=True)
        )
        save(tmp_path / "samples.csv", "\n".join(["sample,series,time", *rows]))
        assert_holds(dropped(tmp_path), counts)


@pytest.mark.parametrize("spelled", ["GSM{0}", "H{0}"])
def test_files_from_geo_go_by_accession_or_name(tmp_path, spelled):
    counts = random_counts(0, names=[f"GSM{at}_H{at}" for at in range(8)])
    save_all(tmp_path, counts, "{}.htseq.counts.txt.gz")
    rows = (f"{spelled.format(at)},{name.replace('_', ',')}" for at, name in enumerate(NAMES))
    save(tmp_path / "samples.csv", "\n".join(["sample,series,time", *rows]))
    assert_holds(dropped(tmp_path), counts)


@pytest.mark.parametrize("writer", [salmon, star, htseq_with_attributes])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "Run 7\n\n" + text,
        lambda text: text.replace("\n", "\t\r\n"),
        lambda text: text.replace("\t", " ; "),
        lambda text: text + "Total" + "\t7" * text.splitlines()[0].count("\t"),
    ],
    ids=["title", "trailing separator", "spaces", "total"],
)
def test_files_may_have_passed_through_a_spreadsheet(tmp_path, writer, change):
    counts = random_counts(0)
    save_all(tmp_path, counts, "{}/counts.txt", lambda sample: change(writer(sample)))
    assert_holds(dropped(tmp_path), counts)


def test_what_else_the_tools_write_is_passed_over(tmp_path):
    counts = random_counts(0)
    save(tmp_path / "a" / "tx2gene.csv", "TXNAME,GENEID\nt1,g1\nt2,g1\n")
    save_all(tmp_path / "a", counts, "{}/quant.genes.sf", salmon)
    save_all(tmp_path / "a", counts + 1, "{}/quant.sf")
    save_all(
        tmp_path / "a", counts, "{}/aux_info/ambig_info.tsv", lambda _: "Unique\tAmbig\n1\t2\n"
    )
    save_all(tmp_path / "b", counts, "{}.genes.results")
    save_all(tmp_path / "b", counts + 1, "{}.isoforms.results", rsem_isoforms)
    save_all(tmp_path / "c", counts, "{}_ReadsPerGene.out.tab")
    save_all(
        tmp_path / "c", counts, "{}_SJ.out.tab", lambda _: "chr1\t10\t90\t1\t1\t1\t5\t0\t9\n" * 5
    )
    save_all(tmp_path / "c", counts, "{}_Log.final.out", lambda _: "Started job on |\tJan 1\n")
    for folder in (tmp_path / name for name in "abc"):
        assert_holds(dropped(folder), counts)
        assert [source.path for source in sources_in([folder])] == [folder]
    assert_holds(dropped(*(tmp_path / "c").iterdir()), counts)


def test_folders_give_what_the_names_lack(tmp_path):
    counts = random_counts(0)
    for at, name in enumerate(counts):
        save(tmp_path / "a" / name.replace("_", "/") / "quant.sf", salmon(counts[name]))
        save(tmp_path / "b" / name / f"ERR{at}.genes.results", rsem(counts[name]))
    assert_holds(dropped(tmp_path / "a"), counts)
    assert_holds(dropped(tmp_path / "b"), counts)


def test_a_table_beside_folders_of_samples_is_what_is_read(tmp_path):
    save_all(tmp_path, random_counts(1), "{}/quant.sf")
    save(tmp_path / "merged.csv", (counts := random_counts(0)).to_csv(index_label="gene"))
    assert_holds(dropped(tmp_path), counts)


def test_a_stray_list_of_counts_leaves_folders_of_experiments_apart(tmp_path):
    counts = random_counts(0)
    save(tmp_path / "notes" / "tally.txt", htseq(counts["wt_0h"]))
    for name in ("first", "second"):
        save(tmp_path / name / "counts.csv", counts.to_csv(index_label="gene"))
    assert {"first", "second"} <= {source.path.name for source in sources_in([tmp_path])}


def test_libraries_of_different_strands_all_give_their_unstranded_counts(tmp_path):
    counts = random_counts(0)
    for at, name in enumerate(counts):
        save(tmp_path / f"{name}_ReadsPerGene.out.tab", star(counts[name], 1 + at % 2))
    assert_holds(dropped(tmp_path), counts + counts // 50)


def test_genes_are_matched_by_name_and_tools_are_not_mixed(tmp_path):
    counts = random_counts(0)
    files = save_all(tmp_path, counts, "{}/quant.sf")
    save(files[3], salmon(counts.iloc[-2::-1, 3]))
    dataset = dropped(tmp_path)
    assert_holds(dataset, counts.iloc[:-1])
    assert [each.column for each in dataset.left_out] == [counts.index[-1]]
    save(files[3], salmon(counts.iloc[:, 3].add_prefix("other")))
    with pytest.raises(InputError, match="one annotation"):
        dropped(tmp_path)
    save(files[3], kallisto(counts.iloc[:, 3]))
    with pytest.raises(InputError, match="one tool"):
        dropped(tmp_path)


def test_estimated_counts_keep_their_fractions_and_get_depths(tmp_path):
    depths = np.array([1, 2, 0.5, 1, 4, 1, 0.25, 1])
    counts = (random_counts(0, 600) + 0.37) * depths
    save_all(tmp_path, counts, "{}/quant.sf")
    assert_holds(dataset := dropped(tmp_path), counts)
    assert_allclose(dataset.data.depths, depths, rtol=0.05)


@pytest.mark.parametrize(
    "header",
    ["star/{}/Aligned.sortedByCoord.out.bam", r"C:\run\{}\accepted_hits.bam", "../{}.sorted.bam"],
)
def test_featurecounts_columns_are_named_by_what_differs(write, header):
    counts = random_counts(0)
    table = counts.rename(columns=header.format).reset_index(names="Geneid")
    path = write(table, "counts.txt", sep="\t")
    assert_holds(read_dataset([path]), counts)
    for spelled in ("{}", header):
        rows = (f"{spelled.format(name)},{name.replace('_', ',')}" for name in NAMES)
        sheet = write("\n".join(["sample,series,time", *rows]), "sheet.csv")
        assert_holds(read_dataset([path], ReadOptions(samples=sheet)), counts)


@pytest.mark.parametrize("form", ["{0}_{1}", "{1}.{0}", "{0} ({1})"])
def test_a_matrix_with_two_measures_gives_only_its_counts(write, form):
    counts = random_counts(0)
    tpm = (counts / 7).rename(columns=lambda name: form.format(name, "TPM"))
    both = tpm.join(counts.rename(columns=lambda name: form.format(name, "count")))
    assert_holds(read_dataset([write(both.reset_index(names="gene"))]), counts)


@pytest.mark.parametrize("corner", ["", "ID", "Name", "V1", "Row.names", "locus_name"])
@pytest.mark.parametrize("genes", ["Qra{}", "ENSG{:011}", "{}"])
def test_a_genome_without_times_is_never_cells(write, corner, genes):
    counts = random_counts(0, 1200, ["ctl_a", "ctl_b", "lps_a", "lps_b"])
    counts.index = [genes.format(7 * at % 1201 * 3) for at in range(1200)]
    with pytest.raises(AmbiguousError, match="genes"):
        read_dataset([write(counts, index=True, index_label=corner)])


def test_genes_that_go_by_numbers_are_read_with_their_times(write):
    counts = random_counts(0, 300).set_axis([str(1000 + 7 * at) for at in range(300)])
    assert_holds(read_dataset([write(counts, index=True)]), counts)


def test_cells_with_whole_values_are_still_cells(write, cells):
    table = cells.iloc[:, :4].round()
    assert_array_equal(load(LoadRequest((write(table),))).dataset.data.values, table)


def test_counts_of_several_samples_without_a_header_are_refused(write):
    text = random_counts(0).to_csv(sep="\t", header=False) + "__no_feature" + "\t9" * 8
    with pytest.raises(InputError, match="samples have no names"):
        read_dataset([write(text, "counts.txt")])
