"""Which series a question or a goal speaks of."""

from dataclasses import replace

from kgmem.lifecycle.amounts import Series
from kgmem.lifecycle.language import Wording, content, normal, pattern, topic, topics_in
from kgmem.resources import lexicon
from kgmem.text import singular, tokens


def subject_matter(text: str) -> frozenset[str]:
    """The text's terms, less those that only ask for a sum."""
    text = normal(text)
    for cue in ("money", "goal", "ceiling", "sum", "period"):
        text = pattern("cues", cue).sub(" ", text)
    return frozenset(term for term in content(text) if not term[0].isdigit())


def names_unit(text: str, unit: str | None) -> bool:
    if unit is None:
        return False
    text, names = normal(text), [unit.lower(), *lexicon("lifecycle")["units"].get(unit, "").split()]
    words = set(map(singular, tokens(text)))
    return any(singular(name) in words if name.isascii() else name in text for name in names)


def narrowed(spending: Series, text: str, say: Wording) -> list[Series]:
    """The spending, if any, on each thing and topic that the text names, the narrowest first."""
    topics = sorted(topics_in(text), key=lambda name: ("parent" not in topic(name), name))
    found = [spending.only((a for a in spending.amounts if n in a.topics), say.topic(n)) for n in topics]
    unsorted = tuple(amount for amount in spending.amounts if not amount.topics)
    found = [replace(part, unsorted=unsorted) for part in found]
    words = subject_matter(text) - content(" ".join(f"{n} {topic(n)['chinese']}" for n in topics))
    if most := max((len(amount.words & words) for amount in spending.amounts), default=0):
        named = tuple(amount for amount in spending.amounts if len(amount.words & words) == most)
        if all(named != series.amounts for series in found):
            objects = sorted({amount.fact.object for amount in named}, key=lambda name: (len(name), name))
            found.insert(0, spending.only(named, " / ".join(objects[:3])))
    return found


def activities(series: list[Series], text: str) -> list[Series]:
    """The series other than spending that the text names by activity or by unit."""
    topics, words = topics_in(text), subject_matter(text)
    done = [s for s in series if s.activity is not None]
    named = [s for s in done if any(a.topics & topics or a.words & words for a in s.amounts)]
    measured = [s for s in done if names_unit(text, s.unit)]
    both = [s for s in named if any(s is other for other in measured)]
    return both or named or ([] if topics - {"walking"} else measured)
