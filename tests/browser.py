"""A report in real headless Chromium, with every console error and request on record."""

import csv
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


def module(name):
    return f"import('atlas/{name}.js')"


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield browser
        browser.close()


class Report:
    def __init__(self, browser, folder, width=1440, **options):
        self.url, self.complaints = (folder / "index.html").as_uri(), []
        self.page = browser.new_page(viewport={"width": width, "height": 860}, **options)
        self.page.set_default_timeout(20_000)
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("dialog", lambda dialog: self.complaints.append(dialog.message))
        self.page.on("console", lambda at: at.type == "error" and self.complaints.append(at.text))
        ours = (folder.as_uri(), "data:", "blob:")
        self.page.on(
            "request", lambda at: at.url.startswith(ours) or self.complaints.append(at.url)
        )

    def open(self, address=""):
        self.page.goto("about:blank")
        self.page.goto(f"{self.url}#{address}")
        return self.settled()

    def go(self, **state):
        """Change the view as a link does, which is far quicker than loading the page again."""
        self.page.evaluate(f"(state) => {module('elements')}.then((at) => at.go(state))", state)
        return self.settled()

    def settled(self):
        self.page.evaluate("new Promise((done) => setTimeout(() => requestAnimationFrame(done)))")
        self.page.wait_for_selector("main[aria-busy=false]")
        return self.page

    def state(self):
        return self.settled().evaluate(f"{module('elements')}.then((at) => at.currentState())")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settled()

    def search(self, text):
        self.page.get_by_role("combobox", name="Find").fill(text)
        self.press("Enter")

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        with started.value.path().open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    def records(self, name):
        header, *rows = self.download(name)
        assert len({*header}) == len(header)
        return [dict(zip(header, row, strict=True)) for row in rows]
