"""Checks on the tests themselves: which are quick, and which may be skipped."""

import pytest

EXPECTED_SKIPS = ("../shared is absent", "root can write anywhere")


def pytest_addoption(parser):
    parser.addoption("--strict-skips", action="store_true", help="Fail a test that is skipped unexpectedly.")


def pytest_itemcollected(item):
    if not (item.get_closest_marker("model") or item.get_closest_marker("slow")):
        item.add_marker("quick")


class NoModels(dict):
    def __contains__(self, key):
        pytest.fail("This test uses a model, so mark it with pytest.mark.model.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Around the fixtures too. Other processes find no model on the machine, and no hub."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("model"):
            import huggingface_hub.constants  # noqa: F401 (so that this process keeps its own settings)

            patch.setattr("vera_retriever.model.loading._loaded", NoModels())
            patch.setenv("HF_HUB_CACHE", "/this-test-needs-pytest.mark.model")
            patch.setenv("HF_HUB_OFFLINE", "1")
        return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return failing_if_unexpected((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return failing_if_unexpected((yield), collector.config)


def failing_if_unexpected(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("strict_skips"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in EXPECTED_SKIPS:
            report.outcome, report.longrepr = "failed", f"Unexpected skip: {reason}"
    return report
