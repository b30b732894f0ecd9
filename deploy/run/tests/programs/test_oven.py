"""pytest's cases round a crash in an extension."""

import importlib
from pathlib import Path

import pytest


def test_starts() -> None:
    assert importlib.import_module("oven")


@pytest.mark.parametrize("rack", ["top rack", "floor"])
def test_heats(rack: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    assert rack == "floor" or importlib.import_module("oven").read_heat()


def test_burns() -> None:
    pytest.fail("burnt")


def test_steams() -> None:
    pytest.skip("no water")
