"""Finds keys, tokens and passwords in text: by their issuer's prefix, by their label, or by their randomness."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from kgmem.lang.patterns import cue
from kgmem.lang.segments import Span

MASK = "[secret]"
_SHORT_MASK = "\N{FULL BLOCK}"
_BY_FORM = re.compile(
    r"""
    (-----BEGIN[A-Z\ ]{0,20}PRIVATE\ KEY[A-Z\ ]{0,9}-----
        (?:(?:(?!-----).)*+-----END[A-Z\ ]{0,40}----- | (?:\s++[\w+/=]{16,}+)++))
    | ://[^\s:/@]{0,100}:([^\s/]{1,200})@
    | (?<![\w-])(
        (?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza)(?=[\w-]{0,60}[A-Z0-9])[\w-]{16,}
        | A[KS]IA[A-Z0-9]{16}\b
        | eyJ[\w-]{10,}\.[\w.-]{10,}
    )
    | \bBearer\ (?=\S{0,60}\d)([\w.+/=-]{16,})
    | \bAuthorization:\ Basic\ ([\w+/=]{8,})
    """,
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_LONG_RUN = re.compile(r"(?<![\w+/.-])[\w+/-]{24,}=*", re.ASCII)
# Neighbours in random base 62 differ in class (capital, small letter, digit) 62% of the time, and in names under 35%.
_RANDOM = 0.45
_TICKET = re.compile(r"[A-Z]{2,10}-\d{1,6}")
_SHORTEST_PASSWORD, _SHORTEST_KEY = 4, 8
_CLOSING = ".,;:)]}?"


def masked(text: str, *, same_length: bool = False) -> str:
    pieces, at = [], 0
    for start, end in sorted(secret_spans(text)):
        if start >= at:
            pieces += [text[at:start], _SHORT_MASK if same_length else MASK]
            at = start + 1
        pieces.append(" " * (end - at) * same_length)
        at = max(at, end)
    return "".join([*pieces, text[at:]])


def has_secret(text: str) -> bool:
    return any(secret_spans(text))


def is_labelled_secret(value: str, *labels: str | None) -> bool:
    """Whether a value is a secret, by itself or under one of these labels, such as "wifi password"."""
    return any(has_secret(f'{label or ""}: "{value}"') for label in labels)


def is_masked(text: str) -> bool:
    return MASK.strip("[") in text or _SHORT_MASK in text


def secret_spans(text: str) -> Iterator[Span]:
    yield from (match.span(match.lastindex or 0) for match in _BY_FORM.finditer(text))
    yield from (match.span() for match in _LONG_RUN.finditer(text) if _is_random(match[0]))
    for match in _labelled().finditer(text):
        group = "quoted" if match["quoted"] else "bare"
        value = match[group] if match["quoted"] else match[group].rstrip(_CLOSING)
        if _is_secret(value, match):
            yield match.start(group), match.start(group) + len(value)


@cache
def _labelled() -> re.Pattern[str]:
    password, key, owner, link = (cue(name, "secrets").pattern for name in ("password", "key", "owner", "is"))
    return re.compile(
        rf"""(?:(?<![a-z])|(?-i:(?=[A-Z])))(?:(?P<password>{password})|{key})[\\"'*]{{0,2}}(?:{owner})?"""
        rf"""(?P<link>[ ]{{0,12}}(?:(?:{link})[ ]?[:：]?|=>|[:=：|])[*\s\\]{{0,12}}|[ ])"""
        r"""(?=["'`“「](?P<quoted>[^\n"'`”」]{1,200})["'`”」]|(?P<bare>[!-~]{1,200})(?P<last>[ ]*(?:[\n，。]|\Z))?)""",
        re.IGNORECASE,
    )


def _is_secret(value: str, match: re.Match[str]) -> bool:
    """Whether what follows a label is a secret, and no placeholder, code or ordinary word."""
    if value.startswith(("$", "<", "{", "[")) and not value[1:2].isdigit():
        return False
    has_digit = any(map(str.isdigit, value))
    if not match["password"]:
        is_mixed = has_digit and any(map(str.isalpha, value)) and " " not in value
        return len(value) >= _SHORTEST_KEY and is_mixed and not _TICKET.fullmatch(value)
    if len(value) < _SHORTEST_PASSWORD or re.match(r"[\w.]+[(\[]", value):
        return False
    if match["quoted"] or has_digit or not match["link"].strip():
        return has_digit or bool(match["link"].strip())
    # "To" may as well lead to whoever is told the password.
    is_last = (match["last"] is not None or value != match["bare"]) and match["link"].strip().lower() != "to"
    is_word = value.replace("-", "").replace("'", "").isalpha() and value[1:].islower()
    return not is_word or (is_last and not cue("state", "secrets").fullmatch(value.lower()))


def _is_random(run: str) -> bool:
    classes = [(character.isupper(), character.isdigit()) for character in run if character.isalnum()]
    return len(set(classes)) == 3 and sum(a != b for a, b in pairwise(classes)) > _RANDOM * len(run)
