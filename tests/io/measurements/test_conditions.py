"""The column of conditions: chosen by the user, or found where only one can be meant."""

import anndata
import numpy as np
import pandas as pd
import pytest

from engine.api.data import load as api_load
from engine.cli.parser import run_command
from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.load.dataset import dataset_from, read_dataset
from engine.load.load import load
from engine.load.request import LoadRequest, NeedsChoiceError


def sizes(dataset):
    return dict(zip(dataset.data.conditions, np.bincount(dataset.data.condition_of), strict=True))


def annotated(cells, genes=None, **obs):
    obs = pd.DataFrame(obs, index=[f"c{at}" for at in cells.index])
    var = pd.DataFrame(index=genes or cells.columns[:4])
    return anndata.AnnData(cells.iloc[:, :4].to_numpy(), obs, var)


@pytest.fixture
def two_ways(cells):
    return cells.rename(columns={"condition": "drug"}).assign(genotype=["WT", "KO"] * 300)


@pytest.mark.parametrize("name", ["treatment", "Stim", "perturbation_name", "genotype"])
def test_the_only_plausible_column_gives_the_conditions(cells, write, name):
    table = cells.rename(columns={"condition": name}).assign(cell_type=["B", "T"] * 300)
    in_memory = annotated(cells, **table[[name, "cell_type"]].to_dict("list"))
    for dataset in (read_dataset([write(table)]), dataset_from(in_memory)):
        assert sizes(dataset) == {"control": 300, "PMA 5 µM": 300}
        assert name not in [each.column for each in dataset.left_out]


def test_two_plausible_columns_are_a_question_that_names_the_option(two_ways, write, capsys):
    path = write(two_ways)
    with pytest.raises(NeedsChoiceError) as asked:
        load(LoadRequest((path,)))
    answers = {name: go(lambda *_: None).dataset for name, go in asked.value.answers.items()}
    assert {name: len(sizes(each)) for name, each in answers.items()} == {
        "drug and genotype": 4,
        "drug": 2,
        "genotype": 2,
    }
    with pytest.raises(InputError, match='condition="drug"'):
        api_load(two_ways)
    assert sizes(api_load(two_ways, condition="Genotype").inputs.dataset) == {"WT": 300, "KO": 300}
    assert run_command(["inspect", str(path)]) == 2
    assert "--condition genotype" in capsys.readouterr().err
    assert run_command(["inspect", str(path), "--condition", "genotype"]) == 0


def test_any_column_can_be_chosen(cells, write):
    path = write(cells.assign(nM=[0, 2.5, 10] * 200))
    dataset = read_dataset([path], ReadOptions(condition="nM"))
    assert sizes(dataset) == {"nM 0": 200, "nM 2.5": 200, "nM 10": 200}
    assert dataset.data.variables == tuple(cells.columns[:4])
    data = annotated(cells, condition=cells.condition.tolist(), leiden=["a", "b"] * 300)
    assert sizes(dataset_from(data, ReadOptions(condition="leiden"))) == {"a": 300, "b": 300}
    with pytest.raises(InputError, match='Did you mean "leiden"'):
        dataset_from(data, ReadOptions(condition="leidn"))


def test_a_sample_sheets_column_can_be_chosen(cells, write):
    files = [write(cells.iloc[at::4, :4], f"t{at}.csv") for at in range(4)]
    sheet = write("sample,drug,genotype\nt0,a,WT\nt1,a,KO\nt2,b,WT\nt3,b,KO\n", "sheet.csv")
    with pytest.raises(NeedsChoiceError, match="drug, genotype"):
        load(LoadRequest(tuple(files), options=ReadOptions(samples=sheet)))
    dataset = read_dataset(files, ReadOptions(samples=sheet, condition="drug"))
    assert sizes(dataset) == {"a": 300, "b": 300}


@pytest.mark.parametrize("field", ["condition", "treatment"])
def test_cells_without_a_label_are_left_out_and_counted(cells, field):
    labels = pd.Categorical([None] * 7 + cells.condition.tolist()[7:])
    dataset = dataset_from(annotated(cells, **{field: labels}))
    assert sizes(dataset) == {"control": 293, "PMA 5 µM": 300}
    assert (dataset.data.values == cells.iloc[7:, :4].to_numpy()).all()
    assert any("7 of 600" in note for note in dataset.notes)


def test_genes_may_differ_in_letter_case_alone(cells):
    genes = ["dl", "Dl", "h", "H"]
    assert list(dataset_from(annotated(cells, genes)).data.variables) == genes
