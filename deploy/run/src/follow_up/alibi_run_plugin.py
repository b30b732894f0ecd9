"""Lists pytest's cases for alibi-run, or runs those in the file `cases` beside this one.

Each line that it adds to the file `results` is a word and a case. The annotations are in quotes, so
that it loads in old versions of Python and pytest.
"""

import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
WANTED = set((FOLDER / "cases").read_text(encoding="utf-8").splitlines())
OUTCOMES: "dict[str, str]" = {}

# A test may start pytest in turn.
os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(f" -p {__name__}", "")


def write(word: str, case: str) -> None:
    with (FOLDER / "results").open("a", encoding="utf-8") as results:
        results.write(f"{word} {case}\n")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: "pytest.Config") -> None:
    """Runs every case in this process, and keeps the reports of the first run."""
    overrides = {"numprocesses": 0, "dist": "no", "maxfail": 0, "xmlpath": None, "htmlpath": None, "reruns": 0}
    vars(config.option).update(overrides, collectonly=not WANTED)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: "list[pytest.Item]") -> None:
    if WANTED:
        items[:] = [item for item in items if item.nodeid in WANTED]


def pytest_collection_finish(session: "pytest.Session") -> None:
    option = vars(session.config.option)
    is_shuffled = option.get("randomly_reorganize") or option.get("random_order_enabled")
    if not WANTED:
        for item in session.items:
            write("shuffled" if is_shuffled else "listed", item.nodeid)


def pytest_runtest_logstart(nodeid: str) -> None:
    write("started", nodeid)


def pytest_runtest_logreport(report: "pytest.TestReport") -> None:
    """Setting up, running and tearing down each have an outcome. The worst counts."""
    if OUTCOMES.get(report.nodeid, "passed") == "passed" or report.failed:
        OUTCOMES[report.nodeid] = report.outcome


def pytest_runtest_logfinish(nodeid: str) -> None:
    write(OUTCOMES.get(nodeid, "failed"), nodeid)
