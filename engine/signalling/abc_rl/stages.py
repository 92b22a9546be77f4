"""The actor's stages of a run: it reads the cells, the colony tunes it, and the critic refines it.

All that they keep is numpy's, so a run goes on from it on any device.
"""

import importlib
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from engine.arrays import Floats, State
from engine.optimise.bee_colony import Colony
from engine.parallel.scheduler import Scheduler
from engine.parallel.tasks import Broadcast
from engine.signalling.abc_rl.bees import Bee, is_clearly_lower, tuning_bee, tuning_space
from engine.signalling.abc_rl.evidence import score_evidence
from engine.signalling.abc_rl.gpu_faults import tolerated_gpu_fault
from engine.signalling.abc_rl.hyperparameters import HyperparameterSearch
from engine.signalling.abc_rl.method import USUAL_MARKERS, AbcRlSettings
from engine.signalling.order.state import SearchContext, Stage
from engine.signalling.score.prepare import Problem

if TYPE_CHECKING:
    import torch

    from engine.signalling.abc_rl.actor.applied import AppliedActor
    from engine.signalling.abc_rl.actor.tuning import TuningSet

Value = TypeVar("Value")

ACTOR_MODULE = "engine.signalling.abc_rl.actor.applied"
WAIT_SECONDS = 0.005
MIN_TWINS = 4  # a twin of more markers holds more edges, so fewer are needed
GPU_TWINS = 16  # times as many
STEPS_IN_JOB = 10


@dataclass
class ActorState:
    probabilities: Floats | None = None  # (source, target, 4), with the score's evidence
    activates: Floats | None = None  # (source, target): the log odds of that sign
    logits: Floats | None = None  # the actor's own, as tuned so far
    bee: list[float] | None = None  # the fields of the `Bee` that was taken
    adapted: dict[str, Floats] | None = None  # the weights, once training on twins has paid
    adapting: dict[str, Floats] | None = None  # with the optimiser's state, until then
    untuned: Floats | None = None  # (twins, markers): the cross-entropy at the start
    loss: float | None = None
    twins: int = 0
    device: str = ""
    gpu_fault: str = ""  # why the CPU took over


class ActorRun:
    """What the actor's stages share. `problem` has all of the prior's rules, loops included."""

    def __init__(self, problem: Problem, settings: AbcRlSettings, device: str) -> None:
        self.problem, self.settings, self.device = problem, settings, device
        self.found = ActorState()
        self.evidence: Floats | None = None  # the score's, once it has been asked for
        self.applied: AppliedActor | None = None
        self.tuning_set: Broadcast | None = None


class ActorStage(Stage):
    def __init__(self, work: SearchContext, shared: ActorRun, jobs: int, job_cost: float) -> None:
        super().__init__(work, jobs, job_cost)
        self.shared = shared

    @abstractmethod
    def job(self, actor: "AppliedActor", index: int) -> Iterator[None]:
        """A fault of the device must leave `shared.found` fit for doing the job again."""

    def run(self) -> Iterator[None]:
        for index in self.jobs_left():
            yield from _beside(partial(importlib.import_module, ACTOR_MODULE))
            from engine.signalling.abc_rl.device import choose_device

            shared = self.shared
            device = choose_device("cpu" if shared.found.gpu_fault else shared.device)
            try:
                yield from self._on(device, index)
            except RuntimeError as error:
                if device.type == "cpu":
                    raise
                cause = tolerated_gpu_fault(error, shared.device)
                shared.found.gpu_fault, shared.applied, shared.tuning_set = cause, None, None
                yield from self._on(choose_device("cpu"), index)

    def applied(
        self, device: "torch.device", adapted: dict[str, Floats] | None
    ) -> Generator[None, None, "AppliedActor"]:
        from engine.signalling.abc_rl.actor.applied import AppliedActor

        problem, weights = self.shared.problem, self.shared.settings.weights_file
        return (yield from _beside(partial(AppliedActor, problem, weights, device, adapted)))

    def _on(self, device: "torch.device", index: int) -> Iterator[None]:
        shared = self.shared
        if shared.applied is None:
            shared.applied = yield from self.applied(device, shared.found.adapted)
        yield from self.job(shared.applied, index)
        shared.found.device = shared.applied.device.type

    def adopt(self, actor: "AppliedActor", logits: Floats) -> None:
        shared = self.shared
        if shared.evidence is None:
            shared.evidence = score_evidence(self.work)
        probabilities = actor.probabilities(logits, shared.evidence)
        shared.found.logits, shared.found.probabilities = logits, probabilities

    def twins(self, actor: "AppliedActor") -> Generator[None, None, "TuningSet"]:
        settings, batches = self.shared.settings, []
        wanted = twins_wanted(settings, self.work.problem.size, actor.device.type)
        for at, start in enumerate(range(0, wanted, actor.twins_at_once)):
            count = min(actor.twins_at_once, wanted - start)
            simulate = partial(actor.twins, count, self.seed("twins", at), at)
            batches.append((yield from _beside(simulate)))
        return actor.tuning_set(batches, settings.samples)

    def start_from(self, twins: "TuningSet") -> None:
        """Another device draws other twins, so the losses on the old ones no longer compare."""
        found, self.shared.tuning_set = self.shared.found, Broadcast(twins)
        if found.untuned is None or found.twins != twins.size:
            losses = twins.untuned_losses
            found.untuned, found.loss, found.twins = losses, float(losses.mean()), twins.size

    def seed(self, task: str, index: int = 0) -> int:
        return int(self.work.rng(task, index).integers(1 << 62))


class Reading(ActorStage):
    label = "Reading the cells with the actor"

    def __init__(self, work: SearchContext, shared: ActorRun) -> None:
        super().__init__(work, shared, 1, 0.3)

    def job(self, actor: "AppliedActor", index: int) -> Iterator[None]:
        yield
        self.adopt(actor, actor.logits)
        self.shared.found.activates = actor.activates


class Adapting(ActorStage):
    """The whole actor trains on fresh twins, between two jobs that judge it on the colony's."""

    label = "Training the actor on twins"

    def __init__(self, work: SearchContext, shared: ActorRun) -> None:
        steps = shared.settings.twin_steps * bool(shared.settings.twins)
        jobs = steps and 2 + -(-steps // STEPS_IN_JOB)
        super().__init__(work, shared, jobs, 0.3 * STEPS_IN_JOB)

    def job(self, actor: "AppliedActor", index: int) -> Iterator[None]:
        found, steps = self.shared.found, self.shared.settings.twin_steps
        if index == 0:
            self.start_from((yield from self.twins(actor)))
        elif index < self.jobs - 1:
            training = actor.adaptation(found.adapting)
            for step in range((index - 1) * STEPS_IN_JOB, min(index * STEPS_IN_JOB, steps)):
                yield from _beside(partial(training.step, step, steps, self.seed("adapt", step)))
            found.adapting = training.state()
        else:
            yield from self._judge(actor)

    def _judge(self, actor: "AppliedActor") -> Iterator[None]:
        shared, found = self.shared, self.shared.found
        assert found.adapting is not None and found.untuned is not None
        weights = {name: each for name, each in found.adapting.items() if name.startswith("actor")}
        rival = yield from self.applied(actor.device, weights)
        twins = yield from self.twins(rival)
        if twins.size != found.twins:
            self.start_from((yield from self.twins(actor)))
        if is_clearly_lower(losses := twins.untuned_losses, found.untuned):
            self.adopt(rival, rival.logits)
            found.adapted, found.loss = weights, float(losses.mean())
            shared.applied, shared.tuning_set = rival, Broadcast(twins)
        found.adapting = None


class Tuning(ActorStage):
    """Each job is a batch of bees. To leave the actor as it is stays a choice throughout."""

    label = "Simulating twins of the experiment"

    def __init__(self, work: SearchContext, shared: ActorRun) -> None:
        settings = shared.settings
        colony = Colony(tuning_space(settings), settings.bees, settings.rounds, work.rng("colony"))
        self.tuner = HyperparameterSearch(colony, partial(tuning_bee, settings=settings))
        cost = 0.1 * settings.twins / colony.batches + 0.005 * settings.bees * settings.max_steps
        super().__init__(work, shared, colony.batches if settings.twins else 0, cost)

    def job(self, actor: "AppliedActor", index: int) -> Iterator[None]:
        from engine.signalling.abc_rl.actor.tuning import try_bee

        work, shared, found = self.work, self.shared, self.shared.found
        if shared.tuning_set is None:
            self.start_from((yield from self.twins(actor)))
            yield
        assert shared.tuning_set is not None
        self.label, work.swarm = self.tuner.label, self.tuner.swarm
        # Workers have no share of the GPU.
        scheduler = work.scheduler if actor.device.type == "cpu" else Scheduler()
        bees, seed = self.tuner.ask(), self.seed("bees")
        results, trials = (
            scheduler.each(try_bee, [shared.tuning_set], [(b, seed) for b in bees]),
            [],
        )
        for _ in bees:
            trials.append((yield from results.next()))
        loss, bee = found.loss, found.bee
        for own, trial in zip(bees, trials, strict=True):
            if trial.helps and trial.loss < (loss or 0):
                loss, bee, logits = trial.loss, list(own), trial.logits
        if bee is not found.bee:
            self.adopt(actor, logits)
        found.loss, found.bee = loss, bee
        self.tuner.tell(np.nan_to_num([-trial.loss for trial in trials], nan=-np.inf))
        work.swarm = self.tuner.swarm

    def state(self) -> State:
        return super().state() | {"tuner": self.tuner.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        if self.jobs_done:  # until then the colony is as its seed made it
            self.tuner.restore(state["tuner"])


class Refining(ActorStage):
    label = "Refining with the critic"

    def __init__(self, work: SearchContext, shared: ActorRun) -> None:
        super().__init__(work, shared, 1, 0.05)

    def job(self, actor: "AppliedActor", index: int) -> Iterator[None]:
        found = self.shared.found
        if found.bee and found.logits is not None and (bee := Bee._make(found.bee)).reward_weight:
            samples = self.shared.settings.samples
            logits = yield from actor.refined(found.logits, bee, samples, self.seed("critic"))
            self.adopt(actor, logits)


def twins_wanted(settings: AbcRlSettings, markers: int, device: str) -> int:
    wanted = settings.twins * (GPU_TWINS if device == "cuda" else 1)
    return max(MIN_TWINS, min(wanted, wanted * USUAL_MARKERS // markers))


def _beside(call: Callable[[], Value]) -> Generator[None, None, Value]:
    """On a thread of its own, so that the search can still be paused and stopped."""
    executor = ThreadPoolExecutor(1)
    future = executor.submit(call)
    executor.shutdown(wait=False)
    while wait([future], WAIT_SECONDS).not_done:
        yield
    return future.result()
