"""Selects the series of amounts that a question or a goal refers to."""

from dataclasses import replace

from kgmem.lang.patterns import cue
from kgmem.lang.topics import is_wide, name_terms, topics_in
from kgmem.lang.wording import Wording
from kgmem.lang.words import content, names_unit, normalise
from kgmem.lifecycle.amounts import Series


def subject_matter(text: str) -> frozenset[str]:
    """The text's terms, less those that only ask for a sum."""
    text = normalise(text)
    for name in ("money", "goal", "ceiling", "sum", "period"):
        text = cue(name).sub(" ", text)
    return frozenset(term for term in content(text) if not term[0].isdigit())


def narrowed(spending: Series, text: str, say: Wording) -> list[Series]:
    """The spending, if any, on each thing and topic that the text names, the narrowest first."""
    topics = sorted(topics_in(text), key=lambda name: (is_wide(name), name))
    found = [spending.only((a for a in spending.amounts if n in a.topics), say.topic(n)) for n in topics]
    unsorted = tuple(amount for amount in spending.amounts if not amount.topics)
    found = [replace(part, unsorted=unsorted) for part in found]
    words = subject_matter(text) - name_terms(topics)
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
