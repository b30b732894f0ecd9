"""pytest's cases round a crash in an extension."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_starts() -> None:
    assert importlib.import_module("oven")


@pytest.mark.skipif("OVEN" not in os.environ, reason="it would add a report")
def test_child_dies() -> None:
    assert subprocess.run([sys.executable, "-c", "import os; os.abort()"], check=False).returncode


@pytest.mark.parametrize("rack", ["top rack", "floor"])
def test_heats(rack: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    assert rack == "floor" or importlib.import_module("oven").read_heat()


def test_burns() -> None:
    pytest.fail("burnt")


def test_steams() -> None:
    pytest.skip("no water")
