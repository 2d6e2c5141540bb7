"""What the tests of the labelling page and of the grading page share."""

from contextlib import ExitStack
from urllib.parse import urlsplit

from pages import running, visit
from playwright.sync_api import expect

SCREEN = {"width": 1280, "height": 800}


class Desk:
    """A file, with servers on it and visitors to them. A subclass supplies `app`."""

    def __init__(self, browser, path):
        self.browser, self.path, self.servers, self.pages = browser, path, ExitStack(), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.servers:
            for page in self.pages:
                page.context.close()

    def serve(self, *arguments, port=0, **options):
        return self.servers.enter_context(running(self.app(*arguments, **options), port))

    def restart(self, url, **options):
        self.servers.close()
        self.serve(port=urlsplit(url).port, **options)

    def visit(self, url):
        self.pages.append(page := visit(self.browser, url, viewport=SCREEN))
        ready(page)
        return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def click(page, *names):
    for name in names:
        button(page, name).click()


def ready(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def hold_back(page, route):
    """The requests, which wait until the test lets them go on."""
    held = []
    page.route(f"**/{route}", lambda request: held.append(request))
    return held
