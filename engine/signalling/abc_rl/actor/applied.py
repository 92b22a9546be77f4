"""The trained actor at work on one experiment, on one device. It takes and gives numpy arrays."""

from collections.abc import Generator
from pathlib import Path

import numpy as np
import torch

from engine.arrays import Floats
from engine.signalling.abc_rl.actor.adaptation import Adaptation
from engine.signalling.abc_rl.actor.blend import blend_features
from engine.signalling.abc_rl.actor.inputs import cells_of, rules_of
from engine.signalling.abc_rl.actor.model import Encoded
from engine.signalling.abc_rl.actor.refinement import FamilyScores, family_scores, refine
from engine.signalling.abc_rl.actor.statistics import Cells
from engine.signalling.abc_rl.actor.tuning import TuningSet, Twins
from engine.signalling.abc_rl.actor.twins import simulate_twins, twins_at_once
from engine.signalling.abc_rl.actor.weights import load_trained, restore_training
from engine.signalling.abc_rl.bees import Bee
from engine.signalling.score.prepare import Problem


class AppliedActor:
    def __init__(
        self,
        problem: Problem,
        weights: Path | None,
        device: torch.device,
        adapted: dict[str, np.ndarray] | None = None,
    ) -> None:
        self.device, self._trained = device, load_trained(weights, device)
        if adapted:
            restore_training(self._trained.actor, [], adapted)
        self._cells = cells_of(problem, device)
        self._own, _ = self._trained.actor.encode(self._cells, rules_of(problem, device))
        policy = self._trained.actor.decoder(self._own)
        self.logits, self.activates = (each[0].cpu().numpy() for each in policy)
        self.twins_at_once = twins_at_once(self._cells)

    def probabilities(self, logits: Floats, evidence: Floats | None) -> Floats:
        """Of the four kinds of each pair, once the score's evidence is weighed in."""
        own = self._tensor(logits)
        if evidence is not None:
            features = blend_features(own, self._tensor(evidence), self._cells.whole[0])
            own = self._trained.blend(own, features)
        return own.double().softmax(-1).cpu().numpy()

    def twins(self, count: int, seed: int, number: int) -> Twins:
        batch = simulate_twins(self._cells, count, seed, number)
        cells = Cells(*batch[:4])
        encoded, _ = self._trained.actor.encode(cells)
        return Twins(encoded, family_scores(cells, encoded.arrows), batch.signs)

    def adaptation(self, state: dict[str, np.ndarray] | None) -> Adaptation:
        return Adaptation(self._trained.actor, self._cells, state)

    def tuning_set(self, batches: list[Twins], samples: int) -> TuningSet:
        """Every third twin judges the bees, and at least two do."""
        twins = joined(batches)
        place = np.arange(len(twins.signs))
        judges = (place % 3 == 0) | (place == 1)
        training, judging = (_some(twins, self._tensor(at).bool()) for at in (~judges, judges))
        return TuningSet(self._trained.actor.decoder, self._own, training, judging, samples)

    def refined(
        self, logits: Floats, bee: Bee, samples: int, seed: int
    ) -> Generator[None, None, Floats]:
        table, own = family_scores(self._cells, self._own.arrows), self._tensor(logits)[None]
        own = yield from refine(own, table, bee.reward_weight, bee.critic_layers, samples, seed)
        return own[0].cpu().numpy()

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)


def joined(batches: list[Twins]) -> Twins:
    encoded, tables, signs = zip(*batches, strict=True)
    return Twins(
        Encoded(*map(torch.cat, zip(*encoded, strict=True))),
        FamilyScores(*map(torch.cat, zip(*tables, strict=True))),
        torch.cat(signs),
    )


def _some(twins: Twins, chosen: torch.Tensor) -> Twins:
    encoded, table = ([each[chosen] for each in part] for part in twins[:2])
    return Twins(Encoded(*encoded), FamilyScores(*table), twins.signs[chosen])
