"""A search of time series, followed by its self-check."""

import time
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from engine.arrays import State
from engine.interfaces.search import STEP_SECONDS, Progress, Search
from engine.network.network import Network
from engine.network.shown import SURE_FROM
from engine.regulation.check.confidence import checked, provisional
from engine.regulation.check.findings import Findings
from engine.regulation.check.lagged import LaggedModel
from engine.regulation.check.shared_drive import SharedDrive
from engine.regulation.check.target import check_target

LEAST_TESTED = 0.3  # confidence
MAX_FORECASTS = 40  # targets
STAGE = "Checking the network"


class SeriesSearch(Search, Protocol):
    def lagged_model(self) -> LaggedModel:
        """Once the search is done."""


class CheckedSearch:
    """The check follows from the finished search alone, so a checkpoint holds nothing of it."""

    def __init__(self, search: SeriesSearch, least_confidence: float) -> None:
        self.search, self._least = search, least_confidence
        self._ended: Progress | None = None
        self._checked: Network | None = None
        self._pieces = self._check()

    def step(self) -> Progress:
        if self._ended is None:
            progress = self.search.step()
            if not progress.done:
                return progress
            self._ended = progress._replace(searching=False)
            return progress._replace(stage=STAGE, done=False, searching=False, revised=True)
        deadline = time.perf_counter() + STEP_SECONDS
        for _ in self._pieces:
            if time.perf_counter() >= deadline:
                return self._ended._replace(stage=STAGE, done=False, revised=False)
        return self._ended._replace(stage="Finished")

    def best(self) -> Network:
        return self._checked or provisional(self.search.best())

    def state(self) -> State:
        return self.search.state()

    def restore(self, state: State) -> None:
        self.search.restore(state)
        self._ended, self._checked, self._pieces = None, None, self._check()

    def _check(self) -> Iterator[None]:
        network, model = self.search.best(), self.search.lagged_model()
        position = {name: at for at, name in enumerate(network.nodes)}
        order = [position[name] for name in model.genes]
        chances, drive = np.array(network.ranking)[np.ix_(order, order)], SharedDrive(model)
        yield
        others = chances * ~np.eye(len(order), dtype=np.bool_)
        surest = others.max(axis=0)
        targets = np.flatnonzero(surest > LEAST_TESTED)
        regulated = np.flatnonzero(surest > SURE_FROM) if surest.max() > SURE_FROM else targets
        forecast, checks = regulated[:: 1 + (len(regulated) - 1) // MAX_FORECASTS or 1], []
        for gene in targets.tolist():
            own = others[:, gene].round(9)  # ties are broken by content, and not by rounding
            sources = np.argsort(-own, kind="stable")[: np.count_nonzero(own > LEAST_TESTED)]
            drawn = int(np.count_nonzero(own > SURE_FROM))
            checks.append(check_target(model, drive, gene, sources, drawn, gene in forecast))
            yield
        findings = Findings(model, chances, checks)
        self._checked = checked(network, model, chances, findings, drive.course, self._least)
