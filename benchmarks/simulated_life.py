"""Years of one made-up person's messages, with the right answers. The sentences are model-written."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks.conversations import Conversation, Question, data_lines, message
from kgmem.lang.words import is_english

START = datetime(2020, 1, 6, 9, tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Probe:
    """Something said on the first day, and two later queries that should bring back `answer`."""

    said: str
    answer: str
    remark: str
    """Touches on it in passing."""
    question: str


@dataclass(frozen=True, slots=True)
class Slot:
    """Something that changes every few months."""

    question: str
    first: str
    change: str
    values: tuple[str, ...]


def _probes(table: str) -> list[Probe]:
    return [Probe(*(cell.strip() for cell in row.split("|"))) for row in table.strip().splitlines()]


PROBES = {
    "important": _probes("""
I'm allergic to walnuts. | walnut | Suggest a dessert. | What am I allergic to?
I take metformin every day. | metformin | I have a headache today. | What medication do I take?
I'm terrified of caves. | caves | Recommend a day trip. | What am I afraid of?
My sister Ilse is a pilot. | Ilse | My sister called me earlier. | What is my sister's name?
Remember this: the gate code is 7741. | 7741 | I'm standing at the gate. | What is the gate code?
Don't forget that my locker is number 312. | 312 | I left my towel in the locker. | Which locker is mine?
"""),
    "ordinary": _probes("""
I love flamenco guitar. | flamenco | Recommend some guitar music. | What guitar music do I love?
I own a green canoe. | green canoe | The canoe club meets at the lake. | What colour is my canoe?
I play the oboe. | oboe | An orchestra is looking for woodwind players. | Which instrument do I play?
I hate beetroot. | beetroot | Suggest a salad. | Which vegetable do I hate?
I use a Pentax camera. | Pentax | My camera needs a new strap. | Which camera do I use?
I keep bees. | keep | The bees are swarming across town. | Do I keep bees?
"""),
    "trivial": _probes("""
The lift was stuck on floor nine. | floor nine | The lift is slow at the mall. | Where was the lift stuck?
A pigeon landed on the balcony rail. | pigeon | The balcony gets no sun. | What landed on the balcony?
The bakery had run out of rye. | rye | The bakery opens early. | What had the bakery run out of?
Someone left a purple umbrella outside. | purple | An umbrella would be handy. | What colour was the umbrella?
The radiator made a ticking noise. | ticking | The radiator needs paint. | What noise did the radiator make?
The postman whistled a waltz. | waltz | The postman comes at noon. | What did the postman whistle?
"""),
}

SLOTS = (
    Slot(
        "Where do I live?",
        "I live in {}.",
        "I just moved to {}.",
        ("Leeds", "Porto", "Ghent", "Turin", "Graz", "Malmo", "Lyon", "Cork"),
    ),
    Slot(
        "Where do I work?",
        "I work at {}.",
        "I started a new job at {}.",
        ("Brenmark", "Tallis", "Orvane", "Quillon", "Hexley", "Marrowby", "Zentra", "Pellway"),
    ),
    Slot(
        "What is my favourite band?",
        "My favourite band is {}.",
        "My favourite band is now {}.",
        ("Velmora", "Tinwick", "Ashgrove", "Lunefall", "Corvid", "Nettlebed", "Skerry", "Halcyon"),
    ),
    Slot(
        "What is my favourite colour?",
        "My favourite colour is {}.",
        "These days my favourite colour is {}.",
        ("teal", "crimson", "ochre", "indigo", "maroon", "turquoise", "magenta", "beige"),
    ),
)

_THINGS = ("printer", "queue", "traffic", "wifi", "kettle", "meeting room", "car park", "inbox", "corridor")
_STATES = ("slow", "a mess", "fine", "noisy", "better", "hopeless", "busy", "freezing")
_TIMES = ("today", "this morning", "again", "all afternoon")
_CHATTER_A_DAY = 3
_TOPICS = "weather lunch coffee bus train neighbour phone sleep rain work traffic shop cat kitchen evening queue"


@dataclass(frozen=True, slots=True)
class Life:
    conversation: Conversation
    changes: dict[Slot, list[tuple[datetime, str]]]

    def value(self, slot: Slot, moment: datetime) -> str:
        return max(change for change in self.changes[slot] if change[0] <= moment)[1]


def simulate(days: int, seed: int = 0) -> Life:
    """The probes on the first day, small talk on every day, and each slot's values at random times."""
    chance = random.Random(seed)
    said = [(START, probe.said) for probes in PROBES.values() for probe in probes]
    changes = {}
    for slot in SLOTS:
        offsets = [0, *sorted(chance.sample(range(30, days), len(slot.values) - 1))]
        changes[slot] = [(START + timedelta(days=d), v) for d, v in zip(offsets, slot.values, strict=True)]
        said += [(at, (slot.change if at > START else slot.first).format(v)) for at, v in changes[slot]]
    for day in range(days):
        for hour in chance.sample(range(1, 12), _CHATTER_A_DAY):
            words = (chance.choice(_THINGS), chance.choice(_STATES), chance.choice(_TIMES))
            said.append((START + timedelta(days=day, hours=hour), "The {} was {} {}.".format(*words)))
    messages: list[dict[str, Any]] = [
        message(str(number), str(number), at, text) for number, (at, text) in enumerate(sorted(said))
    ]
    return Life(Conversation("simulated", messages, []), changes)


def small_talk(days: int) -> Conversation:
    """Passing remarks, no two alike, spread evenly over the days, and questions on the last that touch on many."""
    remarks = [line for line in data_lines("trivia.txt") if is_english(line)]
    random.Random(0).shuffle(remarks)
    step, end = timedelta(days=days) / len(remarks), START + timedelta(days=days)
    messages = [message(str(number), str(number), START + number * step, text) for number, text in enumerate(remarks)]
    return Conversation("small-talk", messages, [Question(f"How was my {t}?", (), end) for t in _TOPICS.split()])
