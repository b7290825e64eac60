"""A pytest plug-in: with --strict-skips, a test that is skipped for an unlisted reason fails."""

import re

import pytest

# What no set-up can mend.
UNAVOIDABLE = (
    r"the git source of \S+ is out of reach: .*",
    r"ai-edge-litert has no wheel for Python 3\.15",
    r"this checkout's history lacks commit \w+",
)


def pytest_addoption(parser):
    parser.addoption(
        "--strict-skips",
        action="store_true",
        help="fail a skipped test unless its reason is listed in tests/helpers/skips.py",
    )


def judged(report, config):
    if report.skipped and config.getoption("strict_skips"):
        if hasattr(report, "wasxfail"):
            reason = f"expected to fail: {vars(report).pop('wasxfail')}"
        else:
            reason = report.longrepr[2].removeprefix("Skipped: ")
        if not any(re.fullmatch(each, reason) for each in UNAVOIDABLE):
            report.outcome, report.longrepr = "failed", f"may not be skipped: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return judged((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return judged((yield), collector.config)
