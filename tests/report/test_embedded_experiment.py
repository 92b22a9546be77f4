"""What a report knows of its data."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.project.file import read_project
from engine.report.embedded_experiment import EmbeddedExperiment, fingerprint, read_embedded

STORED = Path(__file__).parents[1] / "project/format-1"


def test_fingerprint_tells_whose_the_cells_are():
    (result,) = read_project(STORED / "order.cellwire")
    data = result.experiment.data
    halves = np.arange(len(data.values)) % 2
    labelled = [
        replace(data, donors=("a", "b"), donor_of=halves),
        replace(data, donors=("a", "b"), donor_of=np.sort(halves)),
        replace(data, groups=("a", "b"), group_of=halves),
        replace(data, replicate_of=halves),
    ]
    assert len(set(map(fingerprint, [data, *labelled]))) == 5
    new = EmbeddedExperiment.of(result)
    assert new.is_of(data) and not any(map(new.is_of, labelled))
    old = replace(new, knows_tubes=False)
    assert all(map(old.is_of, labelled)) and not old.is_of(replace(data, values=data.values + 1))


def test_released_report_knows_its_data():
    (result,) = read_project(STORED / "tubes.cellwire")
    carried = read_embedded(STORED / "tubes.html")
    assert not carried.knows_tubes and fingerprint(result.experiment.data) == carried.data
