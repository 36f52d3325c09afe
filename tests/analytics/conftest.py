import pytest

from tests.analytics.browser import CHROMIUM, launch_chromium
from tests.analytics.postgres import PROGRAMS, Postgres
from tests.support import require


@pytest.fixture(scope="module")
def postgres():
    require(PROGRAMS, "PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture
def url(postgres):
    return postgres.create_database()


@pytest.fixture(scope="module")  # no wider: while Playwright runs, its thread cannot call asyncio.run
def browser():
    require(CHROMIUM, "Chromium")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab on which any script error, alert or breach of the page's policy fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1300, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
        yield page
    assert not faults
