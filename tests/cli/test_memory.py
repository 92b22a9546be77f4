"""Running out of memory, at each stage and in each library's way."""

import errno
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.api.data import load
from engine.api.inference import infer, resume
from engine.api.result import open_project
from engine.errors import InputError, explained

INFER = "infer cells.csv --method order --workers 1 --set restarts=2 --set resamples=2"
TOO_MUCH = 1 << 60  # bytes: more than any address space, so that none is touched


@pytest.fixture(autouse=True)
def _cells(cellwire):
    cellwire("simulate snapshots -o . --set variables=4 --set cells=100 --set treatments=2")


def in_numpy(*_, **__):
    np.empty(TOO_MUCH, np.uint8)


def in_torch(*_, **__):
    import torch

    torch.empty(TOO_MUCH, dtype=torch.uint8)


def in_the_parser(*_, **__):
    raise pd.errors.ParserError("Error tokenizing data. C error: out of memory")


def in_the_system(*_, **__):
    raise OSError(errno.ENOMEM, "Cannot allocate memory")


@pytest.mark.parametrize("fail", [in_numpy, in_the_parser, in_the_system])
def test_while_loading_it_is_not_taken_for_a_damaged_file(cellwire, monkeypatch, fail):
    monkeypatch.setattr(pd, "read_csv", fail)
    status, _, said = cellwire("inspect cells.csv")
    assert status == 2 and said.startswith("Error: Memory ran out")
    with pytest.raises(InputError, match="Memory ran out") as caught:
        load("cells.csv")
    assert isinstance(caught.value, MemoryError)


@pytest.mark.parametrize(
    ("where", "fail", "project"),
    [
        ("engine.cli.output._status", in_numpy, ""),
        ("engine.signalling.check.search.checked", in_torch, ""),
        ("engine.signalling.check.search.checked", in_numpy, "-o work.cellwire"),
        ("engine.io.networks.edge_table.edges_csv", in_numpy, ""),
        ("engine.cli.finish_run.add_to_project", in_numpy, "-o work.cellwire"),
    ],
)
def test_run_says_how_to_go_on_and_ends_as_an_undisturbed_one(
    cellwire, monkeypatch, where, fail, project
):
    cellwire(f"{INFER} -o whole.csv")
    with monkeypatch.context() as patch:
        patch.setattr(where, fail)
        status, _, said = cellwire(f"{INFER} -o net.csv {project}")
    error = said.splitlines()[-1]
    assert status == 2 and error.startswith("Error:") and error.count("Memory ran out") == 1
    command = re.search("cellwire (resume .*)", error)[1].replace("FILE", "net.csv")
    assert cellwire(command)[0] == 0
    assert Path("net.csv").read_text() == Path("whole.csv").read_text()


def test_python_gives_the_call_that_goes_on():
    settings = {"workers": 1, "restarts": 2, "resamples": 2}
    with pytest.raises(InputError, match="Memory ran out") as caught:
        infer("cells.csv", "order", progress=in_torch, **settings)
    home = re.search(r"open_project\('(.*)'\)", str(caught.value))[1]
    assert resume(open_project(home)).edges.equals(infer("cells.csv", "order", **settings).edges)


def test_other_errors_and_a_fault_of_the_gpu_keep_their_words():
    gpu = InputError("The GPU failed. Choose the device cpu.")
    gpu.__cause__ = RuntimeError("CUDA out of memory.")
    for error in (gpu, ValueError("no"), InputError('There is no variable "out of memory".')):
        assert explained(error) is error


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
def test_under_a_real_limit():
    Path("large.csv").write_text("A,B,C\n" + "1.5,2.5,3.5\n" * 4_000_000)
    script = (
        "import resource, sys, psutil, engine.cli.commands.inspect, engine.cli.parser as cli\n"
        "limit = psutil.Process().memory_info().vms + (30 << 20)\n"
        "resource.setrlimit(resource.RLIMIT_AS, (limit, limit))\n"
        "sys.exit(cli.run_command(['inspect', sys.argv[1]]))"
    )
    command = [sys.executable, "-c", script, Path("large.csv").absolute()]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ended.returncode == 2 and ended.stderr.startswith("Error: Memory ran out")
