"""Write docs/report.png from the report of a demo run."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from common import HERE, parser
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import tailrex


@contextmanager
def new_page() -> Iterator[Page]:
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        yield browser.new_page(viewport={"width": 1200, "height": 1020})


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--report", type=Path, help="a report to take instead of running the demo")
    given = arguments.parse_args()
    report = given.report or given.out / "demo" / "report.html"
    if not given.report:
        tailrex.demo(report.parent)
    with new_page() as page:
        page.goto(report.resolve().as_uri())
        for key in "jae":  # accept the first fact, and explain the second
            page.keyboard.press(key)
        page.evaluate("scrollTo(0, 0)")
        picture = Image.open(io.BytesIO(page.screenshot()))
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        HERE.parent / "docs/report.png", optimize=True
    )


if __name__ == "__main__":
    main()
