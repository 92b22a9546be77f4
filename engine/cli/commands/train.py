"""`cellwire train`: make the actor's weights from simulations."""

import argparse
import sys
from contextlib import closing
from pathlib import Path
from typing import get_args

from engine.cli.options import add_force, add_seed, add_settings, parse_settings
from engine.cli.output import deferred_interrupt, note, progress_bar
from engine.run.loop import Device
from engine.signalling.abc_rl.gpu_faults import tolerated_gpu_fault
from engine.signalling.abc_rl.method import TrainingSettings
from engine.system.output_paths import check_destination
from engine.system.replacing import check_replaceable

REPORTS = 20  # lines for each stage, where there is no terminal for a bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="WEIGHTS", help="a new file")
    add_force(parser)
    add("--device", choices=get_args(Device), default="auto", help="default: auto")
    add_seed(parser)
    add_settings(parser, f"{', '.join(TrainingSettings.model_fields)}; may be repeated")


def execute(options: argparse.Namespace) -> None:
    settings, path = TrainingSettings.parse(parse_settings(options.set)), options.output
    check_destination(path, [])
    check_replaceable(path, None, options.force)  # projects name the weights that they need
    from engine.signalling.abc_rl.actor.training import checkpoint_of
    from engine.signalling.abc_rl.device import choose_device

    if checkpoint_of(path).exists():
        note(f"Going on from {checkpoint_of(path)}.")
    device = choose_device(options.device)
    try:
        _follow(path, options.seed, settings, device.type)
    except RuntimeError as error:
        if device.type == "cpu":
            raise
        cause = tolerated_gpu_fault(error, options.device)
        note(f"The GPU failed ({cause}). The CPU goes on from the last checkpoint.")
        _follow(path, options.seed, settings, "cpu")
    print(f"Wrote {path}. To use it: cellwire infer DATA --set weights={path}")


def _follow(path: Path, seed: int, settings: TrainingSettings, device: str) -> None:
    from engine.signalling.abc_rl.actor.training import train

    training = train(path, seed % (1 << 63), settings.steps, settings.simulations, device)
    with closing(training), progress_bar() as bar, deferred_interrupt() as interrupted:
        task, losses, status = bar.add_task("Preparing", status=""), [], ""
        for stage, done, total, loss in training:
            losses += [] if loss is None else [loss]
            if done % max(1, total // REPORTS) == 0:
                status = f"cross-entropy {sum(losses) / len(losses):.3f}" if losses else ""
                losses = []
                note(
                    *[f"{stage}: {done:,} of {total:,} {status}".strip()]
                    * (not sys.stderr.isatty())
                )
            bar.update(task, description=stage, completed=done, total=total, status=status)
            if interrupted.is_set():
                note("Interrupted. The same command goes on from here.")
                raise KeyboardInterrupt
