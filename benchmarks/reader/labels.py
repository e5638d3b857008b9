"""Reads the labelled messages. `benchmarks/data/README.md` has the formats and the guide."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.conversations import DATA
from benchmarks.reader.turns import Turn
from kgmem.lang.segments import Span
from kgmem.text import digest

_ASIDE_ONE_IN = {"written": 40}
_PUBLIC_ASIDE_ONE_IN = 16


@dataclass(frozen=True, slots=True)
class Label:
    """Its spans are in its example's `whole`."""

    subject: Span | str
    """Or "me" or "we"."""
    predicate: str
    name: Span | None
    """Of a property, if the message names it."""
    object: Span | None
    """None in an ending that names nothing."""
    flags: frozenset[str]


@dataclass(frozen=True, slots=True)
class Example:
    source: str
    earlier: str
    text: str
    labels: tuple[Label, ...]

    @property
    def whole(self) -> str:
        return self.earlier + self.text

    @property
    def is_aside(self) -> bool:
        """Whether it is kept from training, for calibration."""
        return int(digest(self.text), 16) % _ASIDE_ONE_IN.get(self.source, _PUBLIC_ASIDE_ONE_IN) == 0


def written(paths: list[Path]) -> list[Example]:
    lines = (line for path in paths for line in path.read_text(encoding="utf-8").split("\n") if line.strip())
    return [parsed(line.replace("\\n", "\n")) for line in lines]


def parsed(line: str, source: str = "written") -> Example:
    """From `earlier >> message => subject | predicate | object | flags ;; ...`."""
    said, facts = line.rsplit(" => ", 1)
    earlier, _, text = said.rpartition(" >> ")
    earlier, labels = earlier.replace(" >> ", "\n"), []
    for subject, predicate, value, flags in _fields(facts):
        found = None if value == "_" else _find(value, earlier, text)
        labels.append(
            Label(
                subject if subject in ("me", "we") else _find(subject, earlier, text, found),
                "property" if predicate[0] == "=" else predicate,
                _find(predicate[1:], earlier, text, found) if predicate[0] == "=" and predicate != "=_" else None,
                found,
                flags,
            )
        )
    return Example(source, earlier, text, tuple(labels))


def keyed(name: str, turns: dict[str, Turn]) -> list[Example]:
    """The labels in `labels/<name>.txt`, whose lines are `key characters-of-the-earlier-turn facts`, with spans."""
    examples = []
    for line in (DATA / "labels" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        key, shown, facts = line.split(" ", 2)
        if key not in turns:
            raise SystemExit(f"No message has the key {key} of labels/{name}.txt. See benchmarks/data/README.md.")
        labels = tuple(
            Label(
                subject if subject in ("me", "we") else _span(subject),
                "property" if predicate[0] == "=" else predicate,
                _span(predicate[1:]) if predicate[0] == "=" else None,
                None if value == "_" else _span(value),
                flags,
            )
            for subject, predicate, value, flags in _fields(facts)
        )
        turn = turns[key]
        examples.append(Example(turn.source, turn.earlier[len(turn.earlier) - int(shown) :], turn.text, labels))
    return examples


def keyed_line(key: str, example: Example) -> str:
    def place(span: Span | str | None) -> str:
        return f"{span[0]}:{span[1]}" if isinstance(span, tuple) else span or "_"

    rows = (
        [place(x.subject), f"={place(x.name)}" if x.name else x.predicate, place(x.object), *sorted(x.flags)]
        for x in example.labels
    )
    return f"{key} {len(example.earlier)} {' ;; '.join(map(' | '.join, rows)) or '-'}"


def _fields(facts: str) -> Iterator[tuple[str, str, str, frozenset[str]]]:
    for fact in facts.split(" ;; ") if facts.strip() != "-" else ():
        subject, predicate, value, *flags = (field.strip() for field in fact.split(" | "))
        yield subject, predicate, value, frozenset(re.findall(r"\w+", " ".join(flags)))


def _span(text: str) -> Span:
    start, end = text.split(":")
    return int(start), int(end)


def _find(words: str, earlier: str, text: str, near: Span | None = None) -> Span:
    """A place that is whole words, in the message if it can be, and the last before `near` or else the first."""
    whole, limit = f"{earlier}\n{text}", len(earlier)

    def rank(match: re.Match[str]) -> tuple[bool, bool, bool, int]:
        edges = (whole[max(0, match.start() - 1) : match.start() + 1], whole[match.end() - 1 : match.end() + 1])
        cuts_a_word = any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges)
        is_before = near is not None and match.start() <= near[0] + 1
        return (
            cuts_a_word,
            near is not None and not is_before,
            match.start() < limit,
            match.start() * (1 - 2 * is_before),
        )

    best = min(re.finditer(re.escape(words), whole), key=rank)
    shift = best.start() > limit
    return best.start() - shift, best.end() - shift
