import shutil
import threading

import pytest
import requests
from playwright.sync_api import sync_playwright

from vist_plus_plus.markup import Mention
from vist_plus_plus.page import story_page
from vist_plus_plus.rows import Rows
from vist_plus_plus.viewer import viewer

HOSTILE = '</span><img src=x onerror="document.title=1"> {{ 7*7 }}'


@pytest.fixture(scope="module")
def page():
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser_path).new_page()


def test_mentions_and_people_light_each_other(page, annotated):
    page.set_content(story_page([annotated]))
    page.get_by_text("him", exact=True).hover()
    assert page.locator("g.lit text").all_text_contents() == ["2"] * 3
    page.locator("g[data-ids='1'] circle").first.hover(force=True)
    assert page.locator("figcaption .lit").all_text_contents() == ["The astronaut", "her", "She", "they", "her"]
    page.locator("h1").hover()
    assert page.locator(".lit").count() == 0


def test_text_stays_text(page, annotated):
    record = annotated.with_story([HOSTILE] * 5, [[Mention(0, 20, (1,))]] * 5).model_copy(update={"story_id": HOSTILE})
    record.characters[0].name = HOSTILE
    page.set_content(story_page([record]))
    assert page.locator("figcaption").first.text_content() == page.locator("h1").text_content() == HOSTILE
    assert page.locator("img").count() == 0


def test_the_viewer_pages_through_a_split(annotated):
    records = [annotated.model_copy(update={"story_id": f"story {number}"}) for number in range(6)]
    with viewer({"train": Rows(records)}) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        first, second, third = (requests.get(address + path) for path in ("/", "/train/2", "/train/3"))
        refused = requests.get(address, headers={"Host": "elsewhere.invalid"})
        server.shutdown()
    assert "story 4" in first.text and 'href="/train/2"' in first.text and "story 5" in second.text
    assert (third.status_code, refused.status_code) == (404, 403)
