import pytest

from tailrex.report.page import write_page
from tests.browser import browser  # noqa: F401
from tests.report.samples import table


@pytest.fixture(scope="module")
def tab(browser):  # noqa: F811
    """One tab for a module's tests, whose reports lie at different paths and so share no decisions."""
    context = browser.new_context()
    context.set_default_timeout(10_000)
    return context.new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Write a report and open it. A script error, or a request for anything but a report, fails the test."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url.endswith(".html") or faults.append(request.url),
    }

    def show(facts, suggested=(), name="report.html", page=tab, **options):
        write_page(tmp_path / name, table(facts), table(suggested), **options)
        page.goto((tmp_path / name).as_uri())
        return page

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults
