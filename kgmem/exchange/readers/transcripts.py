"""Transcripts: "Name: text" lines, which may carry a time and may run on over further lines."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from kgmem.errors import InputError
from kgmem.exchange.readers.found import Found, lines, note
from kgmem.exchange.readers.speakers import Speakers
from kgmem.exchange.readers.whatsapp import is_stamped, read_whatsapp

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}年\d\d?月\d\d?[日号]"
    rf"|\d\d?(?:st|nd|rd|th)?[ -]{_MONTH},?[ -]\d{{2,4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
)
_CLOCK = (
    r"(?:[上下]午\s?)?\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:\s?[ap]\.?\s?m\b\.?)?"
    r"(?:Z|\s?(?:UTC|GMT)?[+-]\d\d?:?\d\d|\s(?-i:UTC|GMT|[A-Z]{1,3}[SDE]T)\b(?![:：]))?"
)
_TIME = rf"(?:{_DATE}(?:(?:,?\s{{1,3}}(?:at )?|T)?{_CLOCK})?|{_CLOCK}|\d{{10}}(?:\d{{3}})?)"
_LEADING_TIME = re.compile(rf"[\[(]?({_TIME})[\])]?(?:\s{{1,3}}[-–—|])?(?:\s+|$)|\[({_TIME})\]", re.IGNORECASE)
_NOT_IN_NAMES = r":：,，。;!?！？\"“(\[*="
_LABEL = re.compile(
    rf"(?:\*\*|#{{1,4}} )?(?P<name>[^\s{_NOT_IN_NAMES}{{#>|`-][^{_NOT_IN_NAMES}]{{0,39}}?)(?: said)?(?:\*\*)?"
    rf"(?:\s?[\[(（](?P<time>{_TIME})[\])）])?\s?(?::(?!//|(?<=\d:)\d)|：)(?:\*\*)?\s*",
    re.IGNORECASE,
)
_RULE = r"[-=#*—\[\]\s]{0,40}"
_DATE_LINE = re.compile(rf"(?:date:|日期[:：])?{_RULE}({_DATE}(?:,?\s{_CLOCK})?){_RULE}", re.IGNORECASE)
_HEADING = re.compile(
    r"(?:note|nb|p\.?s\.?|tip|edit|update|example|(?:step|option|day|part) \w+|title|subject|topic|date"
    r"|summary|participants|source|exported(?: on| at)?|注意?|备注|提示|标题|例如)",
    re.IGNORECASE,
)
_TITLE_LINES = 10
_NO_TRANSCRIPT = (
    'It does not begin with JSON, a header row or "Name: text" lines. Name its --format, '
    "or use --format text to add it whole, as one message."
)


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    whole: str
    time: str | None = None
    label: str | None = None
    text: str = ""


def read_transcript(text: str, speakers: Speakers) -> list[Found]:
    # A look at the top spares reading all of a large file of another kind.
    top = [line[0] for line in islice(re.finditer(r"\S.*", text), 2 * _TITLE_LINES)]
    if _is_whatsapp(top, speakers):
        return read_whatsapp(text)
    if not any(_parsed(0, line).label for line in top):
        raise InputError(_NO_TRANSCRIPT)
    parsed = [_parsed(number, line) for number, line in enumerate(text.split("\n"), 1)]
    starts = _starts(parsed, speakers)
    messages: list[tuple[Found, list[str]]] = []
    titles, notices, day = [], [], None
    stamped = any(line.time for line in parsed if line.number in starts)
    for line in parsed:
        if line.number in starts:
            found = Found(where=f"line {line.number}", content="", name=line.label, timestamp=_time(line, day))
            messages.append((found, [line.text]))
        elif heading := _DATE_LINE.fullmatch(line.whole):
            day = heading[1]
        elif stamped and line.time and not re.fullmatch(_CLOCK, line.time, re.IGNORECASE):
            notices.append(line.number)
        elif messages:
            messages[-1][1].append(line.whole)
        elif line.whole:
            titles.append(line.number)
    if not messages or len(titles) > _TITLE_LINES:
        raise InputError(_NO_TRANSCRIPT)
    if titles or notices:
        note(f"Passed over {lines(sorted(titles + notices))}, with no speaker.")
    return [replace(found, content="\n".join(body).strip()) for found, body in messages]


def _is_whatsapp(top: list[str], speakers: Speakers) -> bool:
    """Whether its turns have WhatsApp's stamps: it is no transcript that quotes one, or stamps only the user's."""
    stamped = sum(map(is_stamped, top))
    labels = [label for line in top if not is_stamped(line) and (label := _parsed(0, line).label)]
    above = (_parsed(0, line).label for line in takewhile(lambda line: not is_stamped(line), top))
    if any(label and _may_be_name(label, 1) for label in above):
        return len(labels) < stamped
    return 2 * sum(speakers.role_of(label) == "assistant" for label in labels) < stamped


def _parsed(number: int, line: str) -> _Line:
    # WhatsApp puts direction marks around its times.
    whole = line.replace("\u200e", "").rstrip()
    rest = whole.lstrip()
    lead = _LEADING_TIME.match(rest)
    time = (lead[1] or lead[2]) if lead else None
    label = _LABEL.match(rest, lead.end() if lead else 0)
    if label is None or _DATE_LINE.fullmatch(whole):
        return _Line(number, whole, time)
    return _Line(number, whole, time or label["time"], label["name"].strip(), rest[label.end() :])


def _starts(parsed: list[_Line], speakers: Speakers) -> set[int]:
    """The numbers of the lines that start a message, without look-alikes such as "Ingredients: two eggs"."""
    counts = Counter(line.label for line in parsed if line.label)
    names = {label for label in counts if speakers.is_known(label)}
    stamped = {line.label for line in parsed if line.label and line.time}
    plausible = {label for label, count in counts.items() if _may_be_name(label, count)}
    candidates = names | stamped | plausible
    first = next((line for line in parsed if line.label in candidates), None)
    if first and first.time:
        names |= stamped
    elif not speakers.people and not {speakers.role_of(name) for name in names} >= {"user", "assistant"}:
        names |= plausible
    starts = {line.number for line in parsed if line.label in names}
    start = min(starts, default=len(parsed))
    if others := [line.number for line in parsed[start:] if line.label and line.label not in names]:
        note(f"Read {lines(others)} as part of the message before. If a person speaks there, use --speaker.")
    return starts


def _may_be_name(label: str, count: int) -> bool:
    words = label.split()
    is_phrase = len(words) > 1 and words[-1].islower() and (count == 1 or not label.islower())
    return len(words) <= 4 and label[0].isalpha() and not is_phrase and not _HEADING.fullmatch(label)


def _time(line: _Line, day: str | None) -> str | None:
    """The line's timestamp. A bare time of day takes the date `day`, and is None without one."""
    if line.time is None or not re.fullmatch(_CLOCK, line.time, re.IGNORECASE):
        return line.time or day
    return day and " ".join((re.sub(rf",?\s{_CLOCK}$", "", day, flags=re.IGNORECASE), line.time))
