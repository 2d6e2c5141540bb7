"""Retake demo.png: `PYTHONPATH=tests python docs/images/demo.py ["An example's name"]`.

It also prints the rewrite of every example. The Chinese buttons need a Chinese font, such as fonts-wqy-microhei.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pages import chromium, served, visit
from playwright.sync_api import expect

from rast.space.examples import EXAMPLES

if __name__ == "__main__":
    pictured = sys.argv[1] if sys.argv[1:] else next(iter(EXAMPLES))
    with TemporaryDirectory() as folder, served("-m", "rast", "demo", cwd=Path(folder)) as url, chromium() as browser:
        page = visit(browser, url, viewport={"width": 1100, "height": 900})
        for name in [*(other for other in EXAMPLES if other != pictured), pictured]:
            page.get_by_role("button", name=name, exact=True).click()
            opening = EXAMPLES[name].splitlines()[0][-10:]
            expect(page.locator("#result")).to_contain_text(opening, timeout=600_000)
            print(f"{name}: {page.locator('#plain textarea').input_value()}")
        page.mouse.move(0, 0)
        boxes = (page.get_by_role("button", name=[*EXAMPLES][-1]), page.locator("#plain"))
        bottom = max(box.evaluate("box => box.getBoundingClientRect().bottom + scrollY") for box in boxes)
        area = {"x": 0, "y": 0, "width": 1100, "height": bottom + 16}
        page.screenshot(path=Path(__file__).with_suffix(".png"), clip=area, full_page=True)
