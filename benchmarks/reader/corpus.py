"""Which labelled messages train the reader, in which round."""

import random
from dataclasses import replace

from benchmarks.conversations import DATA
from benchmarks.reader import labels
from benchmarks.reader.labels import Example
from benchmarks.reader.pairs import IDENTITY
from benchmarks.reader.turns import Turn
from kgmem.lang.segments import Span

_SCENARIOS = ("instructions.txt", "values.txt")
_SHORT, _WITH_A_STRANGERS_TURN = 160, 0.12
_BURIED = 1_200


def examples(name: str, known: dict[str, Turn]) -> list[Example]:
    """One round's written examples and labelled messages."""
    written = labels.written(sorted((DATA / "statements" / name).glob("*.txt")))
    if name == "sixth":
        written += _after_related_turns(labels.written([DATA / "statements" / "fifth" / file for file in _SCENARIOS]))
    if name == "eleventh":
        written += _amid_chatter(labels.written(sorted((DATA / "statements" / "tenth").glob("*.txt"))))
    return written + (labels.keyed(name, known) if (DATA / "labels" / f"{name}.txt").exists() else [])


def with_earlier_turns(found: list[Example], chance: random.Random) -> list[Example]:
    """Gives some short messages an unrelated earlier turn, which the reader must learn to leave alone."""
    others = [example.text for example in found if len(example.text) < _SHORT]
    return [
        _after(chance.choice(others), example)
        if not example.earlier and len(example.text) < _SHORT and chance.random() < _WITH_A_STRANGERS_TURN
        else example
        for example in found
    ]


def _after_related_turns(scenarios: list[Example]) -> list[Example]:
    """Each short change of a value or an instruction, after the message that it changes."""
    last, found = dict[str, str](), []
    for example in scenarios:
        identities = [flag for label in example.labels for flag in label.flags if IDENTITY.fullmatch(flag)]
        if (earlier := next((last[key] for key in identities if key in last), "")) and len(example.text) < _SHORT:
            found.append(replace(_after(earlier, example), source="scenario"))
        last |= dict.fromkeys(identities, example.text)
    return found


def _amid_chatter(written: list[Example]) -> list[Example]:
    """Short facts between long messages that hold none, since a long window would otherwise drown them."""
    chance, alone = random.Random(0), [x for x in written if not (x.earlier or x.is_aside)]
    chatter = [x.text for x in alone if not x.labels and len(x.text) > _SHORT]
    plain = [x for x in alone if x.labels and len(x.text) < _SHORT / 2 and x.text.endswith(".")]
    found = []
    for example in chance.sample(plain, _BURIED):
        before, after = chance.sample(chatter, 2)
        moved = _after(f"{before} ", example)
        found.append(Example("buried", "", f"{moved.whole} {after}", moved.labels))
    return found


def _after(earlier: str, example: Example) -> Example:
    def moved(span: Span) -> Span:
        return span[0] + len(earlier), span[1] + len(earlier)

    shifted = (
        replace(
            label,
            **{
                name: moved(at)
                for name in ("subject", "name", "object")
                if isinstance(at := getattr(label, name), tuple)
            },
        )
        for label in example.labels
    )
    return replace(example, earlier=earlier, labels=tuple(shifted))
