"""A few months of one person's life, with the extraction written out so that only the graph is under test."""

from datetime import UTC, datetime

from kgmem.model import Statement


def stated(predicate, value, subject="user", **details):
    return Statement(subject=subject, predicate=predicate, object=value, **details)


STORY = [
    ("2024-01-05T09:00+09:00", "I live in Leeds.", stated("lives_in", "Leeds")),
    ("2024-01-06", "I like jazz.", stated("likes", "jazz")),
    ("2024-01-07", "I play chess.", stated("plays", "chess")),
    ("2024-01-08", "I use a rowing machine.", stated("uses", "rowing machine")),
    ("2024-01-09", "I am allergic to peanuts.", stated("allergic_to", "peanuts")),
    ("2024-02-01", "Wren is my sister.", stated("sibling", "Wren")),
    ("2024-02-02", "Wren lives in Oslo.", stated("lives_in", "Oslo", "Wren")),
    ("2024-02-03", "I used to play the oboe.", stated("plays", "oboe", stance="past")),
    ("2024-03-01T09:00+09:00", "I have moved to Porto.", stated("lives_in", "Porto")),
    ("2024-04-01", "I gave up chess.", stated("plays", "chess", stance="ended")),
    ("2024-05-01", "I still like jazz.", stated("likes", "jazz")),
    ("2024-06-01", "Wren may be in Bergen now.", stated("lives_in", "Bergen", "Wren", confidence=0.4)),
    ("2024-06-02", "I start at Orbit in 2999.", stated("works_at", "Orbit", start=datetime(2999, 1, 1, tzinfo=UTC))),
]


class Scripted:
    name = "scripted"

    def extract(self, turns, catalogue):
        statements = {text: statement for _, text, statement in STORY}
        return [[statements[turn.episode.text]] for turn in turns]


def tell(memory, user_id="ada"):
    messages = [
        {"role": "user", "content": text, "timestamp": at, "id": f"m{number}"}
        for number, (at, text, _) in enumerate(STORY)
    ]
    memory.add(messages, user_id=user_id)
