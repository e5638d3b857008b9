"""The details of statements, which the batches of triples do not see."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.extract.english import read_turns
from kgmem.extract.english.kinds import KINDS
from kgmem.extract.english.rules import all_rules
from kgmem.extract.english.runs import READERS
from kgmem.extract.english.slots import OWN_TYPES
from kgmem.extract.english.vocabulary import classes, cue
from kgmem.extract.protocol import Turn
from kgmem.model import Episode

NOW = datetime(2024, 6, 12, 10, tzinfo=UTC)  # A Wednesday.


def read(*texts):
    """The statements of the last text. One that starts with "A:" is the assistant's."""
    episodes = [
        Episode(
            id=f"m{position}",
            session_id="s",
            position=position,
            role="assistant" if text.startswith("A:") else "user",
            text=text.removeprefix("A:"),
            said_at=NOW,
            recorded_at=NOW,
        )
        for position, text in enumerate(texts)
    ]
    return read_turns([Turn(episode=episodes[-1], earlier=tuple(episodes[:-1]), now=NOW)])[0]


def asserted(*texts):
    return [statement for statement in read(*texts) if statement.stance == "holds"]


@pytest.mark.parametrize(
    ("text", "item", "amount", "unit", "category"),
    [
        ("just paid $4.20 for a latte", "latte", "4.20", "USD", "coffee"),
        ("I picked up a sandwich for lunch and it came to £6", "sandwich", "6", "GBP", "lunch"),
        ("Dinner was 31 euros last night", "Dinner", "31", "EUR", "dinner"),
        ("the repair cost me $1,250.50", "repair", "1250.50", "USD", None),
        ("I got an $8 smoothie", "smoothie", "8", "USD", None),
        ("my day began with a rushed $5 breakfast", "breakfast", "5", "USD", "breakfast"),
        ("I spent $3 on my daily espresso", "espresso", "3", "USD", "coffee"),
    ],
)
def test_a_purchase_is_one_exact_statement(text, item, amount, unit, category):
    [spent] = asserted(text)
    assert (spent.predicate, spent.object.split()[-1]) == ("spent", item)
    assert (spent.amount, spent.unit, spent.qualifier) == (Decimal(amount), unit, category)


@pytest.mark.parametrize(
    "text",
    [
        "would you pay $9 for a coffee?",
        "I spend $40 a week on petrol",
        "the budget for the project is $50,000",
        "I sold my bike for $200",
        "if I spent $20 on lunch I'd be broke",
    ],
)
def test_other_sums_are_no_purchase(text):
    assert [statement for statement in read(text) if statement.amount] == []


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("I want to keep takeout under $45 a week", ("food budget", 45, "USD", "FREQ=WEEKLY", "at most")),
        ("my target is 9k steps daily", ("steps", 9000, "steps", "FREQ=DAILY", "at least")),
        ("I'm trying to save €200 a month", ("savings", 200, "EUR", "FREQ=MONTHLY", "at least")),
    ],
)
def test_a_goal_has_its_amount_and_period(text, goal):
    assert [(s.object, s.amount, s.unit, s.recurrence, s.qualifier) for s in asserted(text)] == [goal]


def test_steps_are_counted_on_their_day():
    [did] = asserted("managed 12,040 steps yesterday")
    assert (did.predicate, did.amount, did.unit, did.start.day) == ("did", 12040, "steps", 11)


def test_a_weekly_meeting_is_due_at_its_next_time():
    [event] = asserted("Please remember that I have a team meeting every Wednesday at 3pm")
    assert (event.predicate, event.object, event.due) == ("event", "team meeting", NOW.replace(hour=15))
    assert event.recurrence == "FREQ=WEEKLY;BYDAY=WE;BYHOUR=15;BYMINUTE=0"


def test_a_deadline_is_due_and_no_start():
    [todo] = asserted("I need to send the deposit by Friday")
    assert (todo.object, todo.start, todo.due.day, todo.due_precision) == ("send the deposit", None, 14, "day")


def test_a_moved_appointment_is_retracted_and_made_again():
    events = [s for s in read("I moved my dentist appointment to Monday") if s.predicate == "event"]
    assert {(s.stance, s.due and s.due.day) for s in events} == {("ended", None), ("holds", 17)}


def test_a_guess_is_hedged_and_a_maybe_is_only_a_plan():
    assert [(s.predicate, s.hedged) for s in asserted("I think I'm allergic to kiwi")] == [("allergic_to", True)]
    assert [(s.predicate, s.hedged) for s in asserted("I might move to Porto")] == [("plans", True)]


@pytest.mark.parametrize(
    ("text", "style"),
    [("keep answers short", "short answers"), ("no emojis please", "no emojis"), ("reply in Dutch", "in Dutch")],
)
def test_style_requests(text, style):
    assert [(s.predicate, s.object) for s in asserted(text)] == [("style", style)]


def test_an_unnamed_relative_has_a_referent():
    tie, fact = asserted("my mum lives in Hull")
    assert (tie.predicate, tie.object, tie.qualifier, tie.referent) == ("parent", "mum", "mother", "user's mother")
    assert (fact.subject, fact.object) == ("user's mother", "Hull")


def test_a_span_is_the_sentence_as_typed():
    text = "Hello!  tbh im vegan. Any ideas?"
    [diet] = asserted(text)
    assert text[slice(*diet.span)] == "tbh im vegan."


def test_context_names_only_the_messages_that_were_needed():
    assert [s.context for s in asserted("hi", "A:How old are you?", "41")] == [("m1",)]
    assert [s.context for s in asserted("my sister Wren called", "A:Nice.", "she lives in Oslo")] == [("m0",)]
    assert [s.context for s in asserted("my sister Wren called", "I live in Oslo")] == [()]


@pytest.mark.parametrize(
    ("answer", "city"), [("Porto", "Porto"), ("Leeds", "Leeds"), ("yes", "Leeds"), ("no", "Porto")]
)
def test_an_either_or_question(answer, city):
    [home] = asserted("A:Do you still live in Leeds, or is it Porto now?", answer)
    assert (home.predicate, home.object, home.hedged) == ("lives_in", city, False)


@pytest.mark.parametrize(
    "text",
    [
        "```\n# I live in Rome\nprint('I am a nurse')\n```",
        "> I am allergic to nuts\nwho wrote this?",
        "Dear Ms Hale, I am a nurse and I live in Rome.",
        "I live in Rome and I love opera. " * 200,
    ],
)
def test_pasted_text_makes_no_facts(text):
    assert read(text) == []


def test_the_line_before_a_long_paste_is_the_speakers():
    text = "I'm a nurse, can you summarise this?\n" + "I live in Rome and I love opera. " * 200
    assert [s.object for s in read(text)] == ["nurse"]


def test_role_play_lasts_until_it_is_called_off():
    game = ("let's role-play, you are an innkeeper", "A:Welcome, traveller.")
    assert read(*game, "I am a blacksmith") == []
    assert [s.object for s in asserted(*game, "ok out of character, I am a dentist")] == ["dentist"]


def test_every_rule_names_known_slot_types_and_cues():
    known = {*KINDS, *READERS, *OWN_TYPES, *classes()}
    for rule in all_rules():
        assert {kind.removeprefix("before:") for kind in rule.pattern.slot_types} <= known, rule.pattern.source
        assert all(map(cue, " ".join(filter(None, (rule.only_if, rule.unless, rule.amid))).split()))


PIECES = """
I i my she her who it that and but not to of in at the a am is have had used like love moved quit need
going sister dog Wren Leeds named favorite 's , . ? ! : - ( ) " $5 3 steps yesterday every Friday anymore
just off meant yes no 😀 İ
"""


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=9), st.sampled_from(["A:Where do you live?", "my cat Pip"]))
def test_any_words_give_well_formed_statements(pieces, before):
    text = " ".join(pieces)
    for statement in read(before, text):
        assert statement.subject and statement.predicate and (statement.object or statement.stance == "ended")
        assert 0 <= statement.span[0] < statement.span[1] <= len(text)


def test_a_cancellation_names_the_day_of_its_appointment():
    [ended] = [s for s in read("My dentist appointment on Friday is cancelled") if s.predicate == "event"]
    assert (ended.stance, f"{ended.due:%F}") == ("ended", "2024-06-14")


def test_a_switch_cites_the_message_that_gave_its_predicate():
    [new] = asserted("My favourite band is Velmora", "Tinwick has replaced Velmora")
    assert (new.predicate, new.qualifier, new.object, new.context) == ("favorite", "band", "Tinwick", ("m0",))
