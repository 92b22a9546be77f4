"""Every folder of the shared cases, judged by the checker that comes with them."""

import json
import runpy

import pytest

from engine.cli.parser import run_command
from tests.conftest import SHARED

CASES = SHARED / "cases"


@pytest.mark.parametrize("name", sorted(each.parent.name for each in CASES.glob("*/expect.json")))
def test_case_is_read_as_it_was_meant(name, capsys, monkeypatch):
    def call(*arguments, cwd):
        monkeypatch.chdir(cwd)
        return run_command(list(arguments)), *capsys.readouterr()

    judge = runpy.run_path(str(CASES / "check.py"))["one"]
    for expected in json.loads((CASES / name / "expect.json").read_text("utf-8"))["checks"]:
        passed, seen = judge(CASES / name, expected, call)
        assert passed, seen
