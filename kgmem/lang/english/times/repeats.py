"""Things that recur, as RFC 5545 rules: "every other Tuesday", "on Fridays", "monthly"."""

import re

from kgmem.lang.english.times import words
from kgmem.lang.english.times.words import NUMBER_WORD, PART_OF_DAY, WEEKDAY
from kgmem.time.calendar import Frequency, recurrence_rule

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1}
_FREQUENCIES: dict[str, Frequency] = {
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
    "annual": "YEARLY",
    "quarter": "MONTHLY",
}
_MORE_DAYS = rf"(?:(?:,|,? and|,? &|/) ?{WEEKDAY}s?)*"
_EVERY = rf"(?:every|each) (?:single )?(?:(?P<interval>other|second|\d\d?|{NUMBER_WORD}) )?"
_CLAUSE_GOES_ON = r"(?=\s*(?:[.,;!?]|$|(?:at|on|and|but|for|with|to|in|so|now|since)\b))"

HINT = r"every|each|days|ly\b|ends|once|mornings|nights|evenings|afternoons|lunchtimes"
PATTERN = (
    rf"(?:on )?(?:the )?(?:(?P<nth>{'|'.join(_ORDINALS)}) {WEEKDAY}|(?P<day>[0-3]?\d)(?:st|nd|rd|th))"
    r" of (?:every|each) month"
    rf"|(?:(?:weekly|every week) on |{_EVERY})"
    rf"(?:{WEEKDAY}s?{_MORE_DAYS}(?: {PART_OF_DAY})?|(?:week(?:day|end)|day|week|fortnight|month|quarter|year"
    rf"|{PART_OF_DAY})s?(?: {PART_OF_DAY})?)"
    rf"|(?:on )?{WEEKDAY}(?:s{_MORE_DAYS}| {PART_OF_DAY}s)|(?:on|at) (?:the )?week(?:day|end)s"
    r"|once (?:a|per) (?:day|week|fortnight|month|year)"
    rf"|(?:daily|everyday|nightly|(?:bi-?)?weekly|fortnightly|monthly|quarterly|yearly|annually){_CLAUSE_GOES_ON}"
)


def rule(match: re.Match[str]) -> str:
    said = match.group().lower()
    days = [words.weekday(name) for name in re.findall(WEEKDAY, said)]
    if match["nth"]:
        return recurrence_rule("MONTHLY", weekdays=days).replace("DAY=", f"DAY={_ORDINALS[match['nth'].lower()]}")
    if match["day"]:
        return recurrence_rule("MONTHLY", month_days=[min(max(int(match["day"]), 1), 31)])
    if "weekday" in said or "weekend" in said:
        days = [0, 1, 2, 3, 4] if "weekday" in said else [5, 6]
    fortnightly = "fortnight" in said or said.startswith("bi")
    frequency: Frequency = next((name for word, name in _FREQUENCIES.items() if word in said), "DAILY")
    interval = 2 if fortnightly else 3 if "quarter" in said else 1
    if spoken := (match["interval"] or "").lower():
        interval *= 2 if spoken in ("other", "second") else int(words.number(spoken))
    return recurrence_rule("WEEKLY" if days or fortnightly else frequency, interval=interval, weekdays=days)
