"""A fitted model that one thread keeps to itself."""

from collections.abc import Callable
from typing import TypeVar

from engine.analysis import questions
from engine.errors import InputError, explained
from engine.interfaces.fitted_model import FittedModel
from engine.run.result import Result
from gui.session.tasks import Tasks, Thread

T = TypeVar("T")


class ModelCache:
    """Models are not thread-safe, so each thread fits its own, and none waits for another."""

    def __init__(self, tasks: Tasks, thread: Thread) -> None:
        self._tasks, self._thread = tasks, thread
        self._fitted: tuple[Result, FittedModel] | None = None  # touched only in its thread

    async def ask(self, result: Result, question: Callable[[FittedModel], T]) -> T:
        return await self._tasks.call(self._thread, lambda: question(self._model(result)))

    def _model(self, result: Result) -> FittedModel:
        if self._fitted is None or self._fitted[0] is not result:
            self._fitted = None  # two models of a large experiment need not share the memory
            self._fitted = result, questions.model_of(result)
        return self._fitted[1]


def refusal(error: Exception) -> str:
    """What stands in an answer's place."""
    known = explained(error)
    return str(known) if isinstance(known, InputError) else "This could not be worked out."
