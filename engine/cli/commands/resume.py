"""`cellwire resume`: go on with a run from its newest checkpoint."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from engine.api.inference import placed
from engine.cli.finish_run import add_run_arguments, finish, prepare_outputs
from engine.cli.output import note
from engine.errors import InputError
from engine.project.checkpointer import Checkpointer
from engine.project.file import read_project, run_number
from engine.project.recovery import discard, is_alive, is_cached
from engine.run.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT", help="it also receives the result")
    add("--run", type=int, metavar="N", help="which of its runs; default: the last unfinished one")
    add("--discard", action="store_true", help="delete a run that was left in the cache folder")
    add_run_arguments(parser, needs_output=False)


def execute(options: argparse.Namespace) -> None:
    project = options.project
    cached = is_cached(project)
    if options.discard:
        if not cached:
            raise InputError(f"{project}: --discard is only for a run in the cache folder.")
        discard(project)
        print(f"Deleted {project}.")
        return
    result = _chosen(read_project(project), options)
    plan = placed(result.plan, options.device, options.time_limit, options.workers, options.cluster)
    outputs = [*options.output, *filter(None, [options.ranking])]
    inputs = result.provenance.inputs(outputs)
    prepare_outputs(options, [*inputs, *[project] * cached], result.method)
    checkpointer = Checkpointer.resuming(result, None if cached else project, plan)
    assert checkpointer.last is not None
    progress = checkpointer.last.progress
    state = "is finished" if progress.done else f"goes on from {progress.fraction:.0%}"
    note(f"This run of {result.method} {state}.")
    if cached and not options.output:
        note(f"With no -o FILE, its result stays in {project}.")
    finish(checkpointer, options)


def _chosen(results: Sequence[Result], options: argparse.Namespace) -> Result:
    if options.run is not None:
        return results[run_number(options.project, options.run, len(results)) - 1]
    unfinished = [result for result in results if not result.finished]
    free = [result for result in unfinished if not is_alive(result, options.project)]
    return (free or unfinished or results)[-1]
