"""Makes months of dialogue out of `stories.toml`, with questions whose evidence is known.

The public training sets are all of one person and an assistant. This adds what they lack: two named people,
texting in bursts, questions with dates, answers that only make sense after a question, and evidence spread
over sessions.
"""

import random
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from benchmarks.conversations import Conversation, Question, message

Style = Literal["letters", "texting", "assistant"]
NAMES = ("Odile", "Bram", "Priya", "Marek", "Ines", "Tobias", "Yara", "Callum", "Noor", "Felix", "Greta", "Dario")
_DAYS_AGO = {
    "yesterday": 1, "last night": 1, "this morning": 0, "today": 0, "two days ago": 2, "a few days ago": 3,
    "last week": 7, "last weekend": 5, "two weeks ago": 14, "last month": 30, "recently": 4,
    "the other day": 3,
}  # fmt: skip
_FIRST_PERSON = {"has {who}": "have I", "does {who}": "do I", "is {who} ": "am I ", "{who}'s": "my", "their": "my"}
_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_SESSIONS = 18


@dataclass(frozen=True, slots=True)
class _Told:
    story: dict[str, Any]
    value: str
    teller: int
    news: str
    """The id of the message that broke it."""


def simulate(seed: int, style: Style) -> Conversation:
    return _Simulation(seed, style).run()


class _Simulation:
    def __init__(self, seed: int, style: Style) -> None:
        self._seed, self._style, self._random = seed, style, random.Random(seed)
        self._script = tomllib.loads(Path(__file__).with_name("stories.toml").read_text(encoding="utf-8"))
        self._names = self._random.sample(NAMES, 2)
        self._at = datetime(2022, 1, 1, 9, tzinfo=UTC) + timedelta(days=self._random.randrange(600))
        self._session = ""
        self._messages: list[dict[str, Any]] = []
        self._asked: list[tuple[str, list[str], str]] = []
        self._told: list[_Told] = []
        # People have a few interests and come back to them, which is what makes search hard.
        self._interests = [self._random.sample(self._script["story"], 17) for _ in self._names]

    def run(self) -> Conversation:
        for number in range(_SESSIONS):
            self._begin(f"s{number}")
            self._chat()
        if self._style == "assistant":
            self._lists()
        self._ask_for_all_values()
        as_of = self._at + timedelta(days=1)
        questions = [
            Question(text, tuple(frozenset([key]) for key in keys), as_of, category)
            for text, keys, category in self._asked
        ]
        return Conversation(f"simulated-{self._style}-{self._seed}", self._messages, questions)

    def _begin(self, session: str) -> None:
        self._session = session
        self._at += timedelta(days=self._random.randint(2, 4 if self._style == "texting" else 20))

    def _chat(self) -> None:
        teller = 0 if self._style == "assistant" else self._random.randrange(2)
        lead = self._talk("greeting", teller)
        if self._chance(0.4):
            self._say(1 - teller, self._talk("greeting", 1 - teller))
        for _ in range(self._random.randint(2, 4)):
            closing = self._tell(teller, lead)
            if self._style != "assistant" and self._chance(0.7):
                teller, lead = 1 - teller, f"{closing} {self._talk('turning', teller)}"
            else:
                self._say(1 - teller, closing, self._talk("prompt", 1 - teller))
                lead = self._talk("turning", teller)
        earlier = self._random.choice(self._told)
        self._say(1 - earlier.teller, self._talk("callback", 1 - earlier.teller, earlier))
        self._say(earlier.teller, self._talk("shrug", earlier.teller), self._maybe("musing", earlier.teller))
        for speaker in (1 - earlier.teller, earlier.teller):
            self._say(speaker, self._maybe("musing", speaker), self._talk("farewell", speaker))

    def _tell(self, teller: int, lead: str) -> str:
        """One story. Returns the listener's last words on it, which have yet to be said."""
        listener, story, value = 1 - teller, *self._untold(teller)
        details = self._random.sample(story["details"], self._random.randint(1, len(story["details"])))
        volunteered = details.pop() if self._chance(0.5) else None
        news, when = self._news(story, value)
        extra = self._fill(volunteered[1]) if volunteered else ""
        ids = self._say(teller, lead, news, extra, *self._tail(teller))
        told = self._record(_Told(story, value, teller, ids[1]), when)
        if volunteered:
            self._ask(volunteered[2], told, [ids[2]], "detail", dated=0.15)
        for prompt, answer, question in details:
            asks = prompt if self._chance(0.7) else ""
            echo = self._maybe("echo", listener, told, 0.6 if asks else 1)
            self._say_with_aside(listener, [self._talk("reaction", listener), echo], [asks])
            # People often name their subject again, and as often leave it to the question.
            subject = self._maybe("subject", teller, told, 0.5 if asks else 0.9)
            said = [self._talk("thanks", teller), f"{subject} {self._fill(answer)}"]
            key = self._say_with_aside(teller, said, self._tail(teller))[1]
            if self._chance(0.7):
                self._ask(question, told, [key, told.news] if self._chance(0.1) else [key], "detail", dated=0.15)
        if self._chance(0.4):
            self._say(listener, self._maybe("echo", listener, told), self._talk("musing", listener))
            agreeing = self._maybe("agreeing", teller, told)
            self._say(teller, self._talk("thanks", teller), agreeing, self._talk("musing", teller))
        return f"{self._maybe('echo', listener, told)} {self._maybe('musing', listener)}"

    def _say_with_aside(self, speaker: int, before: list[str], after: list[str]) -> list[str]:
        """Now and then a turn also drops a piece of news that nobody takes up."""
        if not self._chance(0.2) or (self._style == "assistant" and speaker):
            return self._say(speaker, *before, *after)
        story, value = self._untold(speaker)
        news, when = self._news(story, value)
        ids = self._say(speaker, *before, news, *after)
        self._record(_Told(story, value, speaker, ids[len(before)]), when)
        return ids

    def _tail(self, speaker: int) -> list[str]:
        return [self._maybe("musing", speaker), self._maybe("asking_back", speaker, chance=0.3)]

    def _news(self, story: dict[str, Any], value: str) -> tuple[str, str]:
        when = self._random.choice(list(_DAYS_AGO)) if self._chance(0.6) else ""
        news = re.sub(r" (?=[.,!:])", "", self._fill(story["news"], x=value, when=when)).strip()
        return news[0].upper() + news[1:], when

    def _record(self, told: _Told, when: str) -> _Told:
        self._told.append(told)
        if self._chance(0.6 if when else 0.1):
            self._ask(told.story["when"], told, [told.news], "when")
        if self._chance(0.4):
            day = self._at - timedelta(days=_DAYS_AGO.get(when, 0) * self._chance(0.6))
            self._ask(f"{told.story['what']} {self._date(day)}?", told, [told.news], "dated")
        return told

    def _untold(self, teller: int) -> tuple[dict[str, Any], str]:
        told = {t.value for t in self._told}
        stories = self._script["story"] if self._style == "assistant" else self._interests[teller]
        return self._random.choice([(s, value) for s in stories for value in s["values"] if value not in told])

    def _ask_for_all_values(self) -> None:
        groups = defaultdict(list)
        for told in self._told:
            groups[told.teller, told.story["all"]].append(told)
        for (_, question), group in groups.items():
            for template in (question, f"{group[0].story['what']}?"):
                self._ask(template, group[0], [told.news for told in group], "several")

    def _lists(self) -> None:
        """To-dos and tastes, which are asked for by their kind and not by their words."""
        lists, open_tasks = self._script["lists"], {}
        for number, task in enumerate(self._random.sample(lists["tasks"], 9)):
            self._begin(f"task{number}")
            open_tasks[task] = self._say(0, self._fill(lists["add"], x=task))[0]
            self._say(1, f"Noted: {task}.")
            if self._chance(0.4):
                finished = self._random.choice(list(open_tasks))
                del open_tasks[finished]
                self._say(0, self._fill(lists["done"], x=finished))
        self._asked += [(self._fill(lists["asked"]), list(open_tasks.values()), "list") for _ in range(6)]
        for domain in lists["domains"]:
            stated = []
            for value in self._random.sample(domain["values"], 4):
                self._begin(f"taste-{value}")
                self._say(0, self._fill(domain["lead"]))
                self._say(1, self._fill(domain["reply"]))
                stated += self._say(0, self._fill(lists["taste"], x=value))
            self._asked += [(self._fill(domain["asked"]), stated, "list") for _ in range(3)]

    def _say(self, speaker: int, *parts: str) -> list[str]:
        """The id of the message that holds each part."""
        texts = [" ".join(part.split()) for part in parts]
        if self._style != "texting":
            return [self._send(speaker, " ".join(filter(None, texts)))] * len(parts)
        if self._chance(0.3):
            self._send(speaker, self._talk("noise", speaker))
        return [self._send(speaker, text) if text else "" for text in texts]

    def _send(self, speaker: int, text: str) -> str:
        key = f"m{len(self._messages)}"
        self._at += timedelta(seconds=30)
        name = None if self._style == "assistant" else self._names[speaker]
        role = "assistant" if name is None and speaker else "user"
        self._messages.append(message(key, self._session, self._at, text, role=role, name=name))
        return key

    def _ask(self, template: str, told: _Told, evidence: list[str], category: str, dated: float = 0) -> None:
        # A question that does not name its value needs a date to tell it from the story's other tellings.
        if self._chance(dated) or (category == "detail" and "{x}" not in template):
            template = f"{template[:-1]} {self._date(self._at)}?"
        if self._style == "assistant":
            for third, first in _FIRST_PERSON.items():
                template = template.replace(third, first)
        # Whoever asks sometimes misremembers who said it.
        who = "I" if self._style == "assistant" else self._names[told.teller ^ self._chance(0.03)]
        self._asked.append((self._fill(template, x=told.value, who=who), evidence, category))

    def _date(self, day: datetime) -> str:
        forms = ("in {0:%B %Y}", "in {0:%B %Y}", "in {0:%B}", "on {0.day} {0:%B %Y}", "on {0:%B} {0.day}, {0:%Y}")
        return self._random.choice(forms).format(day)

    def _talk(self, kind: str, speaker: int, about: _Told | None = None) -> str:
        topic = self._fill(about.story["topic"], x=about.value) if about else ""
        line = self._random.choice(self._script["talk"][kind])
        if self._style == "assistant":
            line = re.sub(r",? ?\{other\}", "", line).lstrip("! ")
        return self._fill(line, other=self._names[1 - speaker], topic=topic, x=about.value if about else "")

    def _maybe(self, kind: str, speaker: int, about: _Told | None = None, chance: float = 0.5) -> str:
        return self._talk(kind, speaker, about) if self._chance(chance) else ""

    def _fill(self, template: str, **values: str) -> str:
        for name, value in values.items():
            template = template.replace(f"{{{name}}}", value)
        while _CHOICE.search(template):
            template = _CHOICE.sub(lambda choice: self._random.choice(choice[1].split("|")), template)
        return template

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability
