from datetime import timedelta

import pytest

from tests.lifecycle.dialogue import USER, context
from tests.resolve.claims import day
from tests.safety.plain_models import calls_made, plain_memory


def schedule(memory, what, at, predicate="event", **options):
    memory.remember("user", predicate, what, user_id=USER, at=at, **options)


def due(memory, days, as_of):
    return [reminder.due.isoformat() for reminder in memory.upcoming(USER, timedelta(days=days), as_of=as_of)]


def test_a_weekly_event_keeps_its_wall_time_when_the_clocks_change(any_memory):
    any_memory.configure(user_id=USER, timezone="Europe/Berlin")
    schedule(any_memory, "team meeting", "2024-01-10", recurrence="FREQ=WEEKLY;BYDAY=WE;BYHOUR=15;BYMINUTE=0")
    assert due(any_memory, 14, "2024-03-25") == ["2024-03-27T15:00:00+01:00", "2024-04-03T15:00:00+02:00"]
    assert due(any_memory, 14, "2024-10-21") == ["2024-10-23T15:00:00+02:00", "2024-10-30T15:00:00+01:00"]


def test_a_time_that_the_clocks_skip_or_repeat_is_due_once(memory):
    memory.configure(user_id=USER, timezone="Europe/Berlin")
    schedule(memory, "backup", "2024-01-10", recurrence="FREQ=DAILY;BYHOUR=2;BYMINUTE=30")
    assert due(memory, 1, "2024-03-30") == ["2024-03-31T03:30:00+02:00"]
    assert due(memory, 1, "2024-10-26") == ["2024-10-27T02:30:00+02:00"]


@pytest.mark.parametrize("rule", ["FREQ=DAILY", "FREQ=DAILY;BYHOUR=2;BYMINUTE=30"])
def test_an_event_first_due_at_a_skipped_time_is_late_only_that_day(memory, rule):
    memory.configure(user_id=USER, timezone="Europe/Berlin")
    schedule(memory, "backup", "2024-03-30", due="2024-03-31T02:30", recurrence=rule)
    assert due(memory, 2, "2024-03-30") == ["2024-03-31T03:30:00+02:00", "2024-04-01T02:30:00+02:00"]


@pytest.mark.parametrize("done", ["call N{} about the invoice", "call N{} about an invoice"], ids=["exact", "loose"])
def test_the_work_of_ticking_off_a_to_do_grows_no_faster_than_the_finished_ones(done):
    def work(finished):
        texts = (f"I must call N{n} about the invoice.|I did {done.format(n)}." for n in range(finished + 1))
        *earlier, last = ({"content": text, "timestamp": day(n)} for n, text in enumerate("|".join(texts).split("|")))
        with plain_memory() as memory:
            memory.add(earlier, user_id=USER)
            calls = calls_made(memory.add, last, user_id=USER)
            assert (memory.facts(user_id=USER), memory.check(user_id=USER).sound) == ([], True)
        return calls

    assert work(60) < 4 * work(15)


def test_an_interval_counts_from_the_first_occurrence_and_stops_with_the_fact(memory):
    rule = "FREQ=WEEKLY;INTERVAL=2"
    schedule(memory, "choir", "2024-01-01", due="2024-01-04T18:00", recurrence=rule, until="2024-02-10")
    assert due(memory, 60, "2024-01-10") == ["2024-01-18T18:00:00+00:00", "2024-02-01T18:00:00+00:00"]


def test_deadlines_and_birthdays_come_in_order(memory):
    schedule(memory, "file taxes", "2024-03-01", "todo", due="2024-03-09")
    schedule(memory, "call the bank", "2024-03-01", "todo", due="2024-03-05")
    schedule(memory, "too late", "2024-03-01", "todo", due="2024-03-05T08:00")
    schedule(memory, "too far", "2024-03-01", "todo", due="2024-04-01")
    schedule(memory, "done", "2024-03-01", "todo", due="2024-03-06")
    schedule(memory, "not yet said", "2024-03-06", "todo", due="2024-03-07")
    schedule(memory, "steps", "2024-03-01", "goal", amount=8000, recurrence="FREQ=DAILY")
    memory.retract("user", "todo", "done", user_id=USER, at="2024-03-02")
    memory.remember("Wren", "birthday", "March 8", user_id=USER, at="2021-01-01")
    found = memory.upcoming(user_id=USER, within=7, as_of="2024-03-05T12:00")
    assert [reminder.fact.object for reminder in found] == ["call the bank", "March 8", "file taxes"]


def test_a_question_about_the_agenda_gets_that_days_events(memory):
    schedule(memory, "dentist", "2024-03-01", due="2024-03-06T09:30")
    schedule(memory, "piano tuner", "2024-03-01", due="2024-03-20T09:30")
    text = context(memory, "What's on my calendar on Wednesday?", "2024-03-04")
    assert "dentist, due Wednesday 2024-03-06 09:30" in text
    assert "piano" not in text
    assert "piano" in context(memory, "What is coming up?", "2024-03-04")


def test_a_task_resumes_and_recalls_what_failed(any_memory):
    save = any_memory.save_checkpoint
    save(
        "billing migration",
        {"row": 10},
        user_id=USER,
        outcome="failed",
        note="Batches of 5000 time out.",
        at="2024-01-01",
    )
    save("billing migration", {"row": 20}, user_id=USER, note="Trying 1000.", at="2024-01-02")
    save("billing migration", {"row": 90}, user_id=USER, note="Batches of 500 work.", at="2024-01-02")
    save("logo design", user_id=USER, outcome="succeeded", at="2024-01-03")
    assert any_memory.checkpoint("billing migration", user_id=USER).state == {"row": 90}
    assert any_memory.checkpoint("billing migration", user_id=USER, as_of="2024-01-01").outcome == "failed"
    assert any_memory.checkpoint("billing migration", user_id="bo") is None
    assert len(any_memory.checkpoints(user_id=USER)) == 4
    assert context(any_memory, "Let's carry on with the migration", "2024-02-01").splitlines()[1:-1] == [
        "- [2024-01-01] task billing migration (failed): Batches of 5000 time out.",
        "- [2024-01-02] task billing migration (in_progress): Batches of 500 work.",
    ]


def test_erasure_reaches_checkpoints_and_blocks(memory):
    memory.save_checkpoint("refill", {"drug": "Zorvalin"}, user_id=USER)
    memory.save_checkpoint("errands", user_id=USER, note="Got stamps. Zorvalin was sold out.")
    memory.set_block("human", "Rows daily. Takes Zorvalin.", user_id=USER)
    memory.erase(user_id=USER, matching="Zorvalin")
    assert [(saved.task, saved.note) for saved in memory.checkpoints(user_id=USER)] == [("errands", "Got stamps.")]
    assert memory.blocks(user_id=USER) == {"human": "Rows daily."}
