import re

import pytest
from playwright.sync_api import expect

from kgmem import Memory
from kgmem.interfaces.server.tokens import Tokens
from kgmem.model import Statement
from tests.interfaces.browser import chromium

expect.set_options(timeout=60_000)


class Spelled:
    """Reads "predicate: value" lines, so that these tests do not depend on the rules of a language."""

    name = "spelled"

    def extract(self, turns, catalogue):
        return [
            [
                Statement(subject="user", predicate=line[1], object=line[2], span=line.span())
                for line in re.finditer(r"(?m)^(\w+): (.+)$", turn.episode.text)
            ]
            for turn in turns
        ]


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "memory.db", extractor=Spelled()) as opened:
        yield opened


@pytest.fixture
def moved(memory):
    memory.add("lives_in: Leeds", user_id="ada", at="2023-01-10")
    memory.add("lives_in: Porto", user_id="ada", at="2024-06-01")
    return memory


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, url):
    """A page that must end with no script error, no breach of its policy and no request to another server."""
    with browser.new_context(base_url=url, timezone_id="America/Los_Angeles") as context:
        opened, faults = context.new_page(), []
        opened.on("pageerror", faults.append)
        opened.on("console", lambda line: line.type == "error" and "401" not in line.text and faults.append(line.text))
        opened.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        yield opened
        assert not faults


def node(page, text):
    return page.locator("#graph .node", has_text=text)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def holding(memory):
    return [fact.object for fact in memory.facts(user_id="ada")]


def test_an_empty_store_says_how_to_begin(page):
    policy = page.goto("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    expect(page.locator("#graph")).to_contain_text("This store is empty")


def test_the_date_changes_what_holds_in_the_graph_and_in_search(page, moved):
    page.goto("/")
    expect(node(page, "Leeds")).to_have_attribute("data-status", "ended")
    page.fill("#day", "2024-06-01")
    expect(page.locator("#summary")).to_contain_text("1 fact on 1 Jun 2024")
    expect(node(page, "Porto")).to_have_attribute("data-status", "current")
    page.press("#slider", "ArrowLeft")
    expect(node(page, "Leeds")).to_have_attribute("data-status", "current")
    expect(page.locator(".bar", has_text="Porto")).to_have_attribute("data-status", "future")

    page.fill("#query", "Where do I live?")
    page.press("#query", "Enter")
    hit = page.locator(".hit", has_text="user lives in Leeds")
    hit.locator("summary").click()
    expect(hit.locator("dl")).to_contain_text("relevance")
    expect(page.locator("#results")).not_to_contain_text("Porto")
    press(hit, "Sources")
    expect(page.locator("#side .message .text")).to_have_text(["lives_in: Leeds", "lives_in: Porto"])


def test_the_slider_spans_an_old_dialogue_and_ends_in_the_present(page, memory):
    memory.add("lives_in: Leeds", user_id="ada", at="2015-01-10")
    memory.add("lives_in: Porto", user_id="ada", at="2015-06-01")
    page.goto("/")
    expect(page.locator("#ticks")).to_contain_text("Mar 2015")
    page.press("#slider", "Home")
    expect(page.locator("#summary")).to_contain_text("0 facts on")
    page.press("#slider", "End")
    expect(page.locator("#summary")).to_contain_text("1 fact now")


def test_a_fact_is_pinned_corrected_and_retracted(page, moved):
    page.goto("/")
    node(page, "Porto").click()
    press(page.locator("#side"), "Pin")
    expect(page.locator(".node.pinned")).to_have_text("Porto")
    assert moved.pinned(user_id="ada") == [moved.facts(user_id="ada")[0].id]
    press(page, "Correct")
    page.get_by_label("The right value").fill("Braga")
    page.keyboard.press("Enter")
    node(page, "Braga").click()
    assert holding(moved) == ["Braga"]
    press(page, "No longer true")
    expect(node(page, "Braga")).to_have_attribute("data-status", "ended")
    assert holding(moved) == []


@pytest.mark.parametrize(("choice", "city"), [("Keep Porto", "Porto"), ("Change to Lyon", "Lyon")])
def test_a_conflict_is_settled(page, moved, choice, city):
    moved.remember("user", "lives_in", "Lyon", user_id="ada", confidence=0.4, at="2025-01-01")
    page.goto("/")
    press(page.locator("#conflicts"), choice)
    expect(page.locator("#conflicts")).to_be_hidden()
    assert holding(moved) == [city]


def test_erasure_is_previewed_and_happens_only_when_confirmed(page, moved):
    page.goto("/")
    node(page, "Porto").click()
    press(page.locator("#side"), "Erase")
    expect(page.get_by_role("dialog")).to_contain_text("lives_in: Porto")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert holding(moved) == ["Porto"]

    press(page.locator("#side"), "Erase")
    press(page, "Erase for good")
    expect(node(page, "Leeds")).to_have_attribute("data-status", "current")
    expect(page.locator("body")).not_to_contain_text("Porto")

    press(page, "Erase…")
    page.get_by_label("Or the whole memory").check()
    press(page, "Preview")
    press(page, "Erase for good")
    expect(page.locator("#graph")).to_contain_text("No facts yet")
    assert moved.users() == []


def test_a_token_is_asked_for_and_shows_only_its_user(page, moved):
    moved.add("likes: jazz", user_id="bo")
    token, _ = Tokens().create("bo")
    page.goto("/#user=ada")
    page.get_by_label("Token").fill("a wrong one")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.locator(".node")).to_have_text(["jazz"])
    page.reload()
    expect(page.locator(".node")).to_have_text(["jazz"])
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_markup_and_chinese_stay_text(page, moved):
    user, markup = '林 <b>/&#"', '<img src=x onerror="document.title=1">'
    moved.add([f"likes: {markup}", "lives_in: 苏州"], user_id=user)
    moved.set_block(markup, markup, user_id=user)
    page.goto("/")
    expect(node(page, "Porto")).to_be_visible()
    page.fill("#user", user)
    page.keyboard.press("Enter")
    expect(node(page, markup)).to_be_visible()
    page.reload()
    expect(page.locator("#side .byline", has_text=markup)).to_be_visible()
    node(page, "苏州").click()
    expect(page.locator(".sentence")).to_have_text("用户住在苏州")
    node(page, markup).click()
    press(page.locator("#side"), "Erase")
    expect(page.get_by_role("dialog")).to_contain_text(markup)
    assert page.locator("img").count() == 1 and page.title() == "kgmem"


def test_hundreds_of_facts_fold_and_can_each_be_reached(page, memory):
    kinds = ["likes", "owns", "uses", "plays", "visited", "goal"]
    memory.add("\n".join(f"{kinds[n % 6]}: item {n:03}" for n in range(300)), user_id="ada")
    page.goto("/")
    expect(page.locator("#summary")).to_contain_text("300 facts")
    expect(page.locator(".node")).to_have_count(30)
    press(page.locator("#graph"), "45 more")
    expect(page.locator(".node")).to_have_count(75)
    page.fill("#filter", "owns 007")
    expect(page.locator(".node, .bar")).to_have_text(["item 007"] * 2)


def test_it_works_by_keyboard(page, moved):
    page.goto("/")
    expect(node(page, "Leeds")).to_be_visible()
    page.keyboard.press("/")
    for key in ("Tab", "Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".sentence")).to_have_text("user lives in Porto")
    expect(node(page, "Porto")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#side")).to_contain_text("Overview")
    page.keyboard.press("Tab")
    expect(page.locator("#day")).to_be_focused()


def test_it_follows_the_systems_colours(page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = page.locator("#side").evaluate("card => getComputedStyle(card).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour)))

    page.goto("/")
    assert brightness("dark") < 64 and brightness("light") > 192
