"""A search followed by its self-check, as one stepper."""

import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import Generic, TypeVar

from engine.arrays import State
from engine.interfaces.search import STEP_SECONDS, Progress, Search
from engine.network.network import Network

STAGE = "Checking the network"
BEFORE_CHECK = 0.999  # of the work

Checked = TypeVar("Checked", bound=Search)


class CheckedSearch(ABC, Generic[Checked]):
    """The check is short and draws no seed, so a restored search simply does it again."""

    def __init__(self, search: Checked) -> None:
        self.search = search
        self._checking: tuple[Progress, Generator[None, None, Network]] | None = None
        self._checked: Network | None = None

    @abstractmethod
    def check(self) -> Generator[None, None, Network]:
        """The finished search's network with its verdict. Yields every few milliseconds."""

    @abstractmethod
    def provisional(self) -> Network:
        """The best network so far, with no arrow that is sure."""

    def step(self) -> Progress:
        if self._checking is None:
            progress = self.search.step()
            if progress.done:
                progress = progress._replace(stage=STAGE, searching=False, revised=True)
                self._checking = progress, self.check()
            return progress._replace(done=False, fraction=min(progress.fraction, BEFORE_CHECK))
        (last, pieces), deadline = self._checking, time.perf_counter() + STEP_SECONDS
        try:
            while self._checked is None:
                next(pieces)
                if time.perf_counter() > deadline:
                    return last._replace(done=False, fraction=BEFORE_CHECK, revised=False)
        except StopIteration as end:
            self._checked = end.value
        return last

    def best(self) -> Network:
        return self._checked or self.provisional()

    def state(self) -> State:
        return self.search.state()

    def restore(self, state: State) -> None:
        self.search.restore(state)
        self._checking = self._checked = None
