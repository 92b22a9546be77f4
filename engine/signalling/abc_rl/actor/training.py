"""`cellwire train`: the actor, and then its blend with the score, from simulations alone."""

import time
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engine.arrays import Floats
from engine.errors import InputError
from engine.signalling.abc_rl.actor.blend import FEATURES, Blend, blend_features
from engine.signalling.abc_rl.actor.examples import Example, scored_example
from engine.signalling.abc_rl.actor.inputs import cells_of
from engine.signalling.abc_rl.actor.model import Actor, kinds_of
from engine.signalling.abc_rl.actor.pretraining import Pretraining
from engine.signalling.abc_rl.actor.weights import (
    Trained,
    read_tensors,
    restore_training,
    training_state,
    write_tensors,
)
from engine.signalling.abc_rl.method import USUAL_MARKERS

CHECKPOINT_SECONDS = 30
GPU_SCALE = 32  # times the CPU's batch
BLEND_EPOCHS, BLEND_BATCH, BLEND_RATE, BLEND_DECAY = 6, 1024, 4e-3, 0.1


class TrainingProgress(NamedTuple):
    stage: str
    done: int
    total: int
    loss: Tensor | None = None  # the cross-entropy for each marker


def checkpoint_of(weights: Path) -> Path:
    return weights.with_name(f"{weights.name}.checkpoint")


def train(
    path: Path, seed: int, steps: int, simulations: int, where: str
) -> Generator[TrainingProgress, None, None]:
    """Goes on from `checkpoint_of(path)`, which it writes now and then, and when it is closed."""
    torch.set_flush_denormal(True)  # they come with sure probabilities, and are slow
    device = torch.device(where)
    run = Pretraining(seed, steps, GPU_SCALE if device.type == "cuda" else 1, device)
    plan, rows, done = torch.tensor([seed, steps, simulations]), [], 0
    if (checkpoint := checkpoint_of(path)).exists():
        saved = read_tensors(checkpoint)
        if not torch.equal(saved.get("plan", plan + 1), plan):
            raise InputError(f"{checkpoint} is of a training with other options. Delete it first.")
        done, rows = int(saved["done"]), [saved["rows"]]
        restore_training(run.actor, run.optimisers, saved)

    def save() -> None:
        so_far = torch.cat([torch.zeros(0, FEATURES + 5), *rows])
        write_tensors(
            training_state(run.actor, run.optimisers)
            | {"plan": plan, "done": torch.tensor(done), "rows": so_far},
            checkpoint,
        )

    due = time.monotonic() + CHECKPOINT_SECONDS
    while done < steps + simulations:
        if done < steps:
            progress = TrainingProgress("Training the actor", done + 1, steps, run.step(done))
        else:
            rows.append(blend_rows(run.actor, scored_example(seed, done - steps), device))
            progress = TrainingProgress("Searching simulations", done + 1 - steps, simulations)
        done += 1
        if time.monotonic() > due:
            save()
            due = time.monotonic() + CHECKPOINT_SECONDS
        try:
            yield progress
        except GeneratorExit:
            save()
            raise
    write_tensors(with_blend(run.actor, rows, seed).state_dict(), path)
    checkpoint.unlink(missing_ok=True)


@torch.no_grad()
def blend_rows(actor: Actor, example: Example, device: torch.device) -> Tensor:
    """For each pair: the true kind, the actor's logits, and the blend's features."""

    def tensor(values: Floats) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=device)

    cells = cells_of(example.problem, device)
    logits = actor.decoder(actor.encode(cells)[0]).logits[0]
    features = blend_features(logits, tensor(example.evidence), cells.whole[0])
    rows = torch.cat([kinds_of(tensor(example.truth))[..., None], logits, features], -1)
    repeats = max(1, round(USUAL_MARKERS / len(rows)))  # or small experiments would hardly count
    return rows[np.triu_indices(len(rows), 1)].repeat(repeats, 1).cpu()


def with_blend(actor: Actor, rows: list[Tensor], seed: int) -> Trained:
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        trained = Trained(actor)
        if rows:
            _fit(trained.blend, torch.cat(rows))
    return trained


def _fit(blend: Blend, rows: Tensor) -> None:
    batches = [
        some for _ in range(BLEND_EPOCHS) for some in torch.randperm(len(rows)).split(BLEND_BATCH)
    ]
    optimiser = torch.optim.AdamW(blend.parameters(), weight_decay=BLEND_DECAY)
    for at, some in enumerate(batches):
        kinds, logits, features = rows[some].split([1, 4, FEATURES], 1)
        optimiser.zero_grad()
        functional.cross_entropy(blend(logits, features), kinds[:, 0].long()).backward()
        optimiser.param_groups[0]["lr"] = BLEND_RATE * (1 - at / len(batches))
        optimiser.step()
