import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from kgmem import Memory
from kgmem.interfaces.server.tokens import Tokens
from kgmem.model import Statement
from tests.interfaces.browser import chromium
from tests.interfaces.servers import in_thread

expect.set_options(timeout=60_000)
PHONE = {"width": 390, "height": 780}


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


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel")
    with Memory(folder / "memory.db", extractor=Spelled()) as opened, pytest.MonkeyPatch.context() as patch:
        patch.setenv("KGMEM_TOKEN_FILE", str(folder / "tokens.json"))
        patch.delenv("KGMEM_TOKEN", raising=False)
        with in_thread(opened) as address:
            patch.undo()
            yield opened, address


@pytest.fixture
def memory(served):
    yield served[0]
    for user in served[0].users():
        served[0].erase_user(user)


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
def page(browser, served, memory):
    """A page that must end with no script error, no breach of its policy and no request to another machine."""
    with browser.new_context(base_url=served[1], timezone_id="America/Los_Angeles") as context:
        opened, faults = context.new_page(), []
        opened.on("pageerror", faults.append)
        opened.on(
            "console", lambda line: line.type == "error" and "status of 40" not in line.text and faults.append(line)
        )
        opened.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield opened
        assert not faults


@pytest.fixture
def chatty(memory):
    """Two sessions of 60 messages, one a day."""
    messages = [
        {"content": f"Note {n}. {'🎨 I made art' if n % 2 else 'My partner sang'} on day {n}.", "timestamp": day}
        | {"session_id": "spring" if n > 59 else "winter"}
        for n in range(120)
        for day in [date(2024, 1, 1) + timedelta(days=n)]
    ]
    memory.add(messages, user_id="ada", extract=False)
    return memory


def node(page, text):
    return page.locator("#graph .node", has_text=text)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def holding(memory):
    return [fact.object for fact in memory.facts(user_id="ada")]


def state(memory, predicate, object, subject="user", **details):
    [fact] = memory.remember(subject, predicate, object, user_id="ada", at="2024-01-01", **details).facts
    return fact


def submit(page, name, **fields):
    """Fills the dialog's fields by their labels, and presses its button."""
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        dialog.get_by_label(label.replace("_", " "), exact=True).fill(text)
    press(dialog, name)


def search(page, query):
    page.fill("#query", query)
    page.press("#query", "Enter")


def test_an_empty_store_is_told_a_message_and_a_fact(page, memory):
    policy = page.goto("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    press(page.locator("#graph", has_text="This store is empty"), "Tell it something")
    submit(page, "Tell", Whose_memory="ada", Message="lives_in: Leeds")
    expect(page.locator("#learned .version")).to_contain_text(["user lives in Leeds"])
    press(page, "Tell it…")
    page.get_by_label("A fact").check()
    page.get_by_label("Relation").select_option("lives_in")
    submit(page, "Tell", Value="Porto", Amount="lots")
    expect(page.get_by_role("alert")).to_contain_text("amount")
    submit(page, "Tell", Amount="")
    expect(page.locator("#learned")).to_contain_text(re.compile("Learned.*Porto.*No longer true.*Leeds"))
    assert holding(memory) == ["Porto"]


def test_the_date_changes_what_holds_in_the_graph_and_in_search(page, moved):
    page.goto("/")
    expect(node(page, "Leeds")).to_have_attribute("data-status", "ended")
    page.fill("#day", "2024-06-01")
    expect(page.locator("#summary")).to_contain_text("1 fact on 1 Jun 2024")
    expect(node(page, "Porto")).to_have_attribute("data-status", "current")
    page.press("#slider", "ArrowLeft")
    expect(node(page, "Leeds")).to_have_attribute("data-status", "current")
    expect(page.locator(".bar", has_text="Porto")).to_have_attribute("data-status", "future")

    page.reload()
    expect(page.locator("#summary")).to_contain_text("1 fact on 31 May 2024")
    search(page, "Where do I live?")
    hit = page.locator(".hit", has_text="user lives in Leeds")
    expect(hit.locator("summary")).to_contain_text("It is close in meaning")
    expect(hit.locator("dl")).to_be_hidden()
    hit.locator("summary").click()
    expect(page.locator("#results")).not_to_contain_text("Porto")
    press(hit, "Open")
    expect(page.locator("#fact .message .text")).to_have_text(["lives_in: Leeds", "lives_in: Porto"])
    expect(hit.locator("dl")).to_be_visible()


def test_the_slider_spans_an_old_dialogue_and_ends_in_the_present(page, memory):
    memory.add("lives_in: Leeds", user_id="ada", at="2015-01-10")
    memory.add("lives_in: Porto", user_id="ada", at="2015-06-01")
    page.goto("/")
    expect(page.locator("#ticks")).to_contain_text("Mar 2015")
    page.press("#slider", "Home")
    expect(page.locator("#summary")).to_contain_text("0 facts on")
    page.press("#slider", "End")
    expect(page.locator("#summary")).to_contain_text("1 fact now")


def test_an_ending_has_a_date_marks_the_old_message_and_is_undone(page, memory):
    memory.add("allergic_to: peanuts", user_id="ada", at="2024-01-01")
    before = memory.history(user_id="ada")
    page.goto("/")
    search(page, "peanuts")
    node(page, "peanuts").click()
    press(page, "No longer true")
    expect(page.get_by_role("dialog")).to_contain_text("bears on safety")
    submit(page, "End it", Since="2024-06-01")
    expect(page.locator("#fact .properties")).to_contain_text("1 Jan 2024 to 1 Jun 2024")
    expect(page.locator(".hit .outdated")).to_contain_text("no longer true since 2024-06-01")
    press(page, "Undo ending")
    expect(page.locator(".hit .outdated")).to_have_count(0)
    assert memory.history(user_id="ada") == before


def test_a_recurring_event_is_worded_moved_and_ended(page, memory):
    state(memory, "event", "class", recurrence="FREQ=WEEKLY;BYDAY=TU;BYHOUR=19;BYMINUTE=0")
    page.goto("/")
    node(page, "class · every Tuesday 19:00").click()
    press(page, "Correct")
    page.get_by_label("Tue").uncheck()
    page.get_by_label("Thu").check()
    submit(page, "Correct")
    expect(page.locator("#fact .properties")).to_contain_text("holdsevery Thursday 19:00")
    press(page, "No longer true")
    submit(page, "End it")
    expect(page.locator("#fact .status")).to_have_text("ended")
    assert memory.upcoming("ada") == []


def test_a_correction_takes_the_card_the_pin_and_a_persons_facts_along(page, memory):
    state(memory, "has_pet", "cat Pickle")
    state(memory, "sibling", "Wren", qualifier="sister")
    state(memory, "lives_in", "Oslo", subject="Wren")
    page.goto("/")
    node(page, "Pickle").click()
    page.locator("#fact").get_by_role("button", name="Pin").dblclick()
    expect(page.locator(".node.pinned")).to_have_text("cat Pickle")
    press(page, "Correct")
    submit(page, "Correct")
    expect(page.get_by_role("alert")).to_contain_text("Nothing has changed")
    submit(page, "Correct", Value="dog Pickle")
    expect(page.locator("#fact .sentence")).to_have_text("user has the pet dog Pickle")
    expect(page.locator(".node.pinned")).to_have_text("dog Pickle")
    node(page, "Wren").click()
    press(page, "Correct")
    submit(page, "Correct", Value="Ren")
    expect(page.locator("#fact .sentence")).to_have_text("user's sister is Ren")
    assert [fact.subject for fact in memory.facts(user_id="ada", predicate="lives_in")] == ["Ren"]


def test_conversations_are_newest_first_open_in_order_and_keep_their_place(page, chatty):
    page.goto("/")
    listed = page.locator("#talks .message")
    expect(listed.first).to_contain_text("Note 119.")
    press(page, "Older messages")
    old = listed.filter(has_text="Note 30.")
    press(old, "Pin")
    expect(old).to_contain_text("Unpin")
    press(old, "Open")
    expect(page.locator("#talk [aria-current=true]", has_text="Note 30.")).to_be_in_viewport()
    press(page, "Later")
    expect(page.locator("#talk .message").last).to_contain_text("Note 59.")
    press(page.locator("#talk .message", has_text="Note 54."), "Erase")
    submit(page, "Erase for good")
    expect(page.locator("#talk")).to_contain_text(re.compile(r"Note 53\.[^N]*Note 55\."))
    press(page.locator("#talk"), "Back")
    expect(old).to_be_in_viewport()
    page.fill("#jump", "2024-01-10")
    expect(listed.first).to_contain_text("Note 9.")
    expect(page.locator("#talks h3").first).to_have_text("10 Jan 2024 · winter")
    press(page, "Pins & rules")
    expect(page.locator("#kept .hit")).to_contain_text("Note 30.")


def test_the_agents_view_is_the_context_and_leads_into_a_shared_memory(page, moved):
    moved.add_document("Runbook", "Restart the queue in Porto by hand.", user_id="team")
    page.goto("/#user=ada&tab=agent")
    page.fill("#request", "Where is the queue in Porto?")
    page.press("#request", "Enter")
    page.locator("#agent .sharing summary").click()
    page.locator("#agent").get_by_label("team").check()
    context = moved.context("Where is the queue in Porto?", user_id="ada", shared=["team"])
    expect(page.locator(".line")).to_have_text(context.text.splitlines())
    page.locator(".line", has_text="] user lives in Porto").click()
    expect(page.locator("#fact .sentence")).to_have_text("user lives in Porto")
    page.locator(".line", has_text="Runbook").click()
    expect(page.locator("#talk [aria-current=true]")).to_contain_text("Restart the queue")
    expect(page.locator("#user")).to_have_value("team")


def test_notes_rules_properties_and_documents_have_their_place(page, memory):
    state(memory, "rule", "never deploy on Fridays")
    state(memory, "property", "16", subject="staging", qualifier="Postgres version")
    page.goto("/#tab=kept")
    expect(page.locator("#kept .version")).to_contain_text("never deploy on Fridays")
    press(page, "Add a note")
    submit(page, "Save", Name="human", Text="Prefers trains.")
    expect(page.locator("#kept .message")).to_contain_text("Prefers trains.")
    press(page, "Reference")
    expect(page.locator("#reference .version")).to_contain_text("staging, Postgres version: 16")
    press(page, "Add a document")
    submit(page, "Save", Title="Runbook", Text_or_Markdown="Restart the queue.")
    press(page.locator("#reference .message", has_text="Runbook"), "Erase")
    submit(page, "Erase for good")
    expect(page.locator("#reference")).to_contain_text("No documents.")
    assert (memory.blocks(user_id="ada"), memory.documents(user_id="ada")) == ({"human": "Prefers trains."}, [])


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
    page.locator("#fact .actions").get_by_role("button", name="Erase").dblclick()
    expect(page.locator("dialog del")).to_have_text(["lives_in: Porto"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert holding(moved) == ["Porto"]

    press(page.locator("#fact"), "Erase")
    expect(page.get_by_role("dialog")).to_be_visible()
    held = []
    page.route("**/v1/erase?*", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/erase?*"):
        press(page, "Erase for good")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    page.evaluate("document.querySelector('dialog').close()")
    held[0].continue_()
    expect(node(page, "Leeds")).to_have_attribute("data-status", "current")
    expect(page.locator("body")).not_to_contain_text("Porto")

    press(page, "Erase…")
    page.get_by_label("Or the whole memory").check()
    press(page, "Preview")
    press(page, "Erase for good")
    expect(page.locator("#graph")).to_contain_text("No memory is named “ada”")
    assert moved.users() == []


def test_the_preview_of_a_word_marks_all_that_goes(page, chatty):
    page.goto("/")
    press(page, "Erase…")
    submit(page, "Preview", Every_sentence_that_holds_this_text="zzzz")
    expect(page.get_by_role("alert")).to_contain_text("nothing would be erased")
    submit(page, "Preview", Every_sentence_that_holds_this_text="art")
    expect(page.locator("dialog del")).to_have_text([f"🎨 I made art on day {n}." for n in range(1, 120, 2)])


def test_a_token_is_asked_for_and_shows_only_its_user(page, moved):
    moved.add("likes: jazz", user_id="bo")
    token, _ = Tokens().create("bo")
    with in_thread(moved) as url:
        page.goto(url)
        submit(page, "Sign in", Token="a wrong one")
        expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
        submit(page, "Sign in", Token=token)
        expect(page.locator(".node")).to_have_text(["jazz"])
        page.goto(f"{url}/#user=ada")
        expect(page.get_by_role("alert")).to_contain_text("may not read")
        expect(page.locator("body")).not_to_contain_text("jazz")
        expect(page.locator("#erase")).to_be_disabled()
        page.select_option("#user", "bo")
        page.reload()
        expect(page.locator("#talks")).to_contain_text("jazz")
        press(page, "Sign out")
        expect(page.get_by_label("Token", exact=True)).to_be_visible()


def test_on_a_phone_what_was_asked_for_is_in_view(page, memory):
    memory.add([f"likes: item {n}" for n in range(5)] + ["goal: " + "walk the whole coast " * 4], user_id="ada")
    state(memory, "did", "ran a race", subject="Caroline")
    page.set_viewport_size(PHONE)
    page.goto("/")
    node(page, "coast").click()
    expect(page.locator("#fact .actions")).to_be_in_viewport(ratio=1)
    cut_off = "all => all.filter(e => e.scrollWidth > e.clientWidth || e.getBoundingClientRect().right > innerWidth)"
    assert page.locator(".node, .row-title, .bar.dot, nav").evaluate_all(cut_off) == []
    expect(page.locator(".bar.dot")).to_have_text("ran a race")
    search(page, "coast")
    expect(page.locator("#results .hit").first).to_be_in_viewport(ratio=1)
    expect(page.locator("#fact")).to_be_hidden()


def test_markup_and_chinese_stay_text(page, moved):
    user, markup = '林 <b>/&#"', '<img src=x onerror="document.title=1">'
    moved.add([f"likes: {markup}", "lives_in: 苏州"], user_id=user)
    moved.set_block(markup, markup, user_id=user)
    page.goto("/")
    expect(node(page, "Porto")).to_be_visible()
    page.select_option("#user", user)
    expect(node(page, markup)).to_be_visible()
    page.reload()
    press(page, "Pins & rules")
    expect(page.locator("#kept .byline", has_text=markup)).to_be_visible()
    node(page, "苏州").click()
    expect(page.locator(".sentence")).to_have_text("用户住在苏州")
    node(page, markup).click()
    press(page.locator("#fact"), "Erase")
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
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Value", exact=True)).to_be_focused()
    page.keyboard.press("End")
    page.keyboard.type(" Santo\n")
    expect(page.locator(".sentence")).to_have_text("user lives in Porto Santo")
    node(page, "Leeds").press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator("#fact")).to_be_hidden()
    expect(node(page, "Leeds")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator("#day")).to_be_focused()


def test_it_follows_the_systems_colours(page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        colour = page.locator("#graph-card").evaluate("card => getComputedStyle(card).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour)))

    page.goto("/")
    assert brightness("dark") < 64 and brightness("light") > 192
