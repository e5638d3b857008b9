"""Finds the words for relatives, other people and pets, in any language."""

import re
from functools import cache
from typing import NamedTuple

from kgmem.lang import DEFAULT, languages
from kgmem.lang.segments import Span
from kgmem.lang.words import standardise


class Role(NamedTuple):
    name: str
    """As it is stored, in English."""
    predicate: str
    span: Span


def roles_in(text: str) -> list[Role]:
    pattern, roles = _role_words()
    found = ((match.span(), roles.get(match[1].lower())) for match in pattern.finditer(standardise(text)))
    return [Role(*role, span) for span, role in found if role]


@cache
def _role_words() -> tuple[re.Pattern[str], dict[str, tuple[str, str]]]:
    """A pattern for all the words, and each one's role and predicate. Where languages differ, the default wins."""
    roles: dict[str, tuple[str, str]] = {}
    for language in reversed(languages()):
        for predicate, rows in language.relatives("words").items():
            for role, words in rows.items():
                own = [role, *words] if language is DEFAULT else words
                roles |= {word.replace("_", " "): (role, predicate) for word in own}
    choices = "|".join(map(re.escape, sorted(roles, key=len, reverse=True)))
    return re.compile(rf"(?<![a-zà-ÿ])({choices})s?(?![a-zà-ÿ])", re.IGNORECASE), roles
