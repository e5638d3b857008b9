"""Messages with the facts that they end and leave standing: written as such, or derived from the reader's labels."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchmarks.conversations import DATA
from benchmarks.reader.labels import Example, Label
from kgmem.catalogue import Catalogue
from kgmem.extract.reader.endings import Held
from kgmem.extract.reader.scheme import ENDABLE
from kgmem.extract.reader.windows import rough_tokens
from kgmem.lang import DEFAULT, language_of
from kgmem.lang.words import content
from kgmem.text import digest

_FACT = re.compile(r"(?:([^/:]+)/)?(\w+): (.+)")
_ASIDE_ONE_IN, _LONGEST = 12, 100


class Change(NamedTuple):
    text: str
    ended: list[Held]
    standing: list[Held]

    @property
    def is_aside(self) -> bool:
        """Whether it is kept from training, for calibration and the measure."""
        return int(digest(self.text), 16) % _ASIDE_ONE_IN == 0


def written(round_name: str = "*") -> list[Change]:
    """From lines of `message || ended facts || standing facts`."""
    found = []
    for path in sorted((DATA / "endings").glob(f"{round_name}/*.txt")):
        for text, *sides in (line.split(" || ") for line in path.read_text(encoding="utf-8").splitlines()):
            facts = (
                [_FACT.fullmatch(fact).groups("me") for fact in side.split(" | ") if fact != "-"] for side in sides
            )
            found.append(Change(text, *([Held(*fact) for fact in side] for side in facts)))
    return found


def readable(examples: Sequence[Example]) -> list[Example]:
    """Those that are in English, and can be read at once and alone."""
    alone = (example for example in examples if not example.earlier and rough_tokens(example.text) <= _LONGEST)
    return [example for example in alone if language_of(example.text) is DEFAULT]


def derived(examples: Sequence[Example], chance: random.Random) -> Iterator[Change]:
    """A message ends what its labels end. Its own new facts stand, and so do others' that share a word with it."""
    catalogue, by_word, by_predicate = Catalogue(), defaultdict(list), defaultdict(list)
    alone = readable(examples)
    for example in alone:
        for fact in _facts(example, ended=False):
            by_predicate[fact.predicate].append(fact)
            for word in sorted(content(fact.object)):
                by_word[word].append(fact)
    for example in alone:
        own, ended = _facts(example, ended=False), _facts(example, ended=True)
        over = [label for label in example.labels if "ended" in label.flags]
        if len(ended) < len(over):
            continue  # It does not name what it ends, so no fact is known to stand.
        like = [chance.choice(by_word[word]) for word in sorted(content(example.text)) if by_word[word]]
        rivals = [by_predicate[fact.predicate] for fact in (*ended, *own)]
        others = chance.sample(like, min(3, len(like))) + [chance.choice(facts) for facts in rivals if facts]
        # A new home ends any other, and a dislike or a finished task may end a fact that shares its words.
        said = {label.predicate for label in example.labels}
        doubtful = {name for name in said if catalogue[name].cardinality == "single"}
        doubtful |= {catalogue[name].opposite for name in said} | ({"todo", "plans"} if "did" in said else set())
        words = content(" ".join(fact.object for fact in ended))
        sure = [x for x in others if x.predicate not in doubtful and words.isdisjoint(content(x.object))]
        if ended or own or sure:
            yield Change(example.text, ended, own + sure)


def _facts(example: Example, *, ended: bool) -> list[Held]:
    def held(label: Label) -> Held:
        subject = label.subject if isinstance(label.subject, str) else example.whole[slice(*label.subject)]
        return Held(subject, label.predicate, example.whole[slice(*label.object)])

    named = (x for x in example.labels if x.object and x.predicate in ENDABLE and "hedged" not in x.flags)
    return [held(label) for label in named if ("ended" in label.flags) == ended]


def with_unrelated(changes: Sequence[Change], count: int, chance: random.Random) -> Iterator[Change]:
    """Adds standing facts of other messages, since most of what a memory holds has nothing to do with a change."""
    catalogue, others = Catalogue(), [fact for change in changes for fact in change.ended + change.standing]
    for change in changes:
        # "I quit my job" ends any job, and "I quit chess" any fact with chess in it.
        open_to_any = {fact.predicate for fact in change.ended if catalogue[fact.predicate].cardinality == "single"}
        drawn = (fact for fact in chance.sample(others, count) if fact.predicate not in open_to_any)
        unrelated = [fact for fact in drawn if content(change.text).isdisjoint(content(fact.object))]
        yield change._replace(standing=change.standing + [fact for fact in unrelated if fact not in change.ended])
