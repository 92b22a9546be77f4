"""Further training of the whole actor, on twins that are each seen once."""

import copy

import numpy as np
import torch

from engine.signalling.abc_rl.actor.model import Actor, cross_entropy
from engine.signalling.abc_rl.actor.statistics import Cells
from engine.signalling.abc_rl.actor.twins import simulate_twins, twins_at_once
from engine.signalling.abc_rl.actor.weights import restore_training, training_state
from engine.signalling.abc_rl.device import Adam

RATE, WARM_UP = 5e-4, 20


class Adaptation:
    """Goes on from `state`, if there is any, and leaves `actor` as it is."""

    def __init__(self, actor: Actor, like: Cells, state: dict[str, np.ndarray] | None) -> None:
        self._actor, self._like = copy.deepcopy(actor).requires_grad_(True), like
        self._optimiser = Adam(self._actor.parameters(), fused=True)
        if state:
            restore_training(self._actor, [self._optimiser], state)

    def step(self, number: int, steps: int, seed: int) -> None:
        twins = simulate_twins(self._like, twins_at_once(self._like), seed, number)
        logits = self._actor.decoder(self._actor.encode(Cells(*twins[:4]))[0]).logits
        self._optimiser.zero_grad()
        cross_entropy(logits, twins.signs).mean().backward()
        torch.nn.utils.clip_grad_norm_(self._actor.parameters(), 1.0)
        share = min((number + 1) / WARM_UP, 1 - number / steps)
        self._optimiser.param_groups[0]["lr"] = RATE * share
        self._optimiser.step()

    def state(self) -> dict[str, np.ndarray]:
        saved = training_state(self._actor, [self._optimiser])
        return {name: each.cpu().numpy() for name, each in saved.items()}
