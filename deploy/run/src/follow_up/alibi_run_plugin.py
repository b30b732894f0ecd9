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


def pytest_load_initial_conftests(early_config: "pytest.Config") -> None:
    """Keeps pytest-cov, which starts this early, from judging or reporting a few cases."""
    option = vars(early_config.known_args_namespace)
    option.get("cov_report", {}).clear()
    option["cov_fail_under"] = 0


def pytest_cmdline_main(config: "pytest.Config") -> None:
    """Runs every case in this process, and keeps the reports of the first run."""
    vars(config.option).update(
        collectonly=not WANTED, maxfail=0, numprocesses=0, dist="no", tx=[], xmlpath=None, htmlpath=None
    )


def pytest_collection_finish(session: "pytest.Session") -> None:
    """Comes after every other plugin has chosen and ordered the cases."""
    option = vars(session.config.option)
    is_shuffled = option.get("randomly_reorganize") or option.get("random_order_enabled")
    if WANTED:
        session.items[:] = [item for item in session.items if item.nodeid in WANTED]
    else:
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
