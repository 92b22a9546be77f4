"""A search on cells, followed by its self-check."""

import time
from collections.abc import Generator
from typing import Protocol

from engine.arrays import State
from engine.data.experiment import Experiment
from engine.interfaces.search import STEP_SECONDS, Progress, Search
from engine.network.network import Network
from engine.parallel.scheduler import Scheduler
from engine.signalling.check.confidences import DOUBTED, with_confidences
from engine.signalling.check.donors import with_donors
from engine.signalling.check.self_check import checked
from engine.signalling.order import search as scored
from engine.signalling.score.buffers import Scorer
from engine.signalling.score.prepare import Problem
from engine.signalling.score.settings import ScoreSettings

LABEL = "Checking the network"
BEFORE_CHECK = 0.999  # of the work
warm_up = scored.warm_up


class CellSearch(Search, Protocol):
    @property
    def problem(self) -> Problem:
        """With all of the prior's rules."""

    @property
    def scorer(self) -> Scorer | None: ...


class CheckedCellSearch:
    """The check is short and draws no seed, so a restored search simply does it again."""

    def __init__(self, search: CellSearch, experiment: Experiment, settings: ScoreSettings) -> None:
        self.search, self._experiment, self._settings = search, experiment, settings
        self._checking: tuple[Progress, Generator[None, None, Network]] | None = None
        self._checked: Network | None = None

    def step(self) -> Progress:
        if self._checking is None:
            progress, search = self.search.step(), self.search
            if progress.done:
                pieces = checked(
                    self._experiment, search.best(), self._settings, search.problem, search.scorer
                )
                self._checking = progress._replace(stage=LABEL, searching=False), pieces
            return progress._replace(done=False, fraction=min(progress.fraction, BEFORE_CHECK))
        (last, pieces), deadline = self._checking, time.perf_counter() + STEP_SECONDS
        try:
            while self._checked is None:
                next(pieces)
                if time.perf_counter() > deadline:
                    return last._replace(done=False, fraction=BEFORE_CHECK, revised=False)
        except StopIteration as end:
            self._checked = self._with_donors(end.value)
        return last._replace(revised=True)

    def best(self) -> Network:
        """Until the check has run, directions are no surer than if it had failed."""
        if self._checked:
            return self._checked
        network = with_confidences(self.search.best(), self.search.problem, DOUBTED)
        return self._with_donors(network) if network.ranking else network

    def _with_donors(self, network: Network) -> Network:
        return with_donors(network, self.search.problem, self._experiment.design)

    def state(self) -> State:
        return self.search.state()

    def restore(self, state: State) -> None:
        self.search.restore(state)
        self._checking = self._checked = None


def order_search(
    experiment: Experiment, settings: ScoreSettings, seed: int, device: str, scheduler: Scheduler
) -> CheckedCellSearch:
    search = scored.OrderSearch(experiment, settings, seed, device, scheduler)
    return CheckedCellSearch(search, experiment, settings)


def exact_search(
    experiment: Experiment, settings: ScoreSettings, seed: int, device: str, scheduler: Scheduler
) -> CheckedCellSearch:
    search = scored.ExactSearch(experiment, settings, seed, device, scheduler)
    return CheckedCellSearch(search, experiment, settings)
