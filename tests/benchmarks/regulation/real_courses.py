"""The real time courses, and others' simulations, with how a ranking of each is judged."""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from engine.api.data import load

DREAM_10 = [f"dream4/size10-{number}" for number in (1, 2, 3)]
DREAM_100 = [f"dream4/size100-{number}" for number in (1, 2)]
WET_LAB = ["yeast", "bsubtilis", "mouse-clock", "sos"]
SIMULATED = ["sim-millar", "sim-hpn"]
CELL_LINES = ["hpn-mcf7", "hpn-bt20"]
CONTROLS = ["unrelated", "liver"]
INHIBITED = "mTOR_pS2448"


def read(data, name, with_design=False):
    folder = data / name
    table = folder / ("with-noise.csv" if name == "liver" else "series.csv")
    lists = {"variables": folder / "genes.txt", "regulators": folder / "regulators.txt"}
    options = {key: path for key, path in lists.items() if path.exists()}
    design = folder / "design.csv" if with_design else None
    return load(table, design=design, companions=False, **options).experiment


def open_pairs(experiment):
    """[source, target]: different genes, of which the first may regulate."""
    genes, regulators = experiment.data.variables, experiment.prior.regulators
    return np.isin(genes, regulators or genes)[:, None] & ~np.eye(len(genes), dtype=bool)


def true_pairs(data, name, genes):
    table = pd.read_csv(data / name / "truth.csv")
    edges = set(zip(table.source, table.target, strict=True))
    return np.array([[(source, target) in edges for target in genes] for source in genes])


def accuracy(data, name, experiment, ranking):
    """AUPR; for the cell lines, the AUROC of descent from the inhibited protein."""
    genes, ranking = experiment.data.variables, np.asarray(ranking)
    if name not in CELL_LINES:
        pairs = open_pairs(experiment)
        return average_precision_score(true_pairs(data, name, genes)[pairs], ranking[pairs])
    # The weakest confidence on the strongest path.
    descent = ranking[genes.index(INHIBITED)]
    for _ in genes:
        descent = np.maximum(descent, np.minimum(descent[:, None], ranking).max(axis=0))
    table = pd.read_csv(data / name / "descendants.csv")
    table = table[table.protein.isin(genes) & (table.protein != INHIBITED)]
    return np.mean(
        [
            roc_auc_score(own.descendant, descent[list(map(genes.index, own.protein))])
            for _, own in table.groupby("stimulus")
            if own.descendant.nunique() == 2
        ]
    )


def correlation(experiment):
    """The trivial ranking."""
    table = pd.DataFrame(experiment.data.at_equal_depth(experiment.data.values))
    return table.corr().abs().fillna(0).to_numpy() * open_pairs(experiment)
