"""The words of English time expressions, as pieces of regular expressions."""

import re

from kgmem.time.instants import WEEKDAYS

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {
    **{word: n for n, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split(), 1)},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    **{"couple": 2, "few": 3, "several": 4, "dozen": 12, "hundred": 100},
}
_FIRST_NINE = "first second third fourth fifth sixth seventh eighth ninth"
_TEENS = "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
_ORDINALS = {word: n for n, word in enumerate(f"{_FIRST_NINE} {_TEENS} twentieth".split(), 1)} | {"thirtieth": 30}
_SHORT_UNITS = {"min": "minute", "hr": "hour", "wk": "week", "weekend": "week", "mo": "month", "yr": "year"}

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|tues|thurs?|fri|weds)"
YEAR = r"(?:19|20)\d\d\b(?![.,]\d)"
PART_OF_DAY = r"(?:morning|afternoon|evening|night|lunchtime)"
UNIT = r"(?:minute|min|hour|hr|day|night|weekend|week|wk|fortnight|month|mo|year|yr|decade)"
_DIGITS, _UNDER_TWENTY = "|".join(list(_NUMBERS)[:9]), "|".join(reversed(list(_NUMBERS)[:19]))
NUMBER_WORD = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_DIGITS}))?|{_UNDER_TWENTY})"
ORDINAL = rf"(?:(?:twenty|thirty)[- ])?(?:{'|'.join(_ORDINALS)})"
ROUGHLY = r"(?:(?:about|around|almost|nearly|over|just over|roughly|like|more than|close to|going on) )?"
COUNT = rf"(?:\d{{1,3}}(?:\.5)?|{NUMBER_WORD}|(?:a )?(?:couple(?: of)?|few|dozen)|several|half an?|an?)"
_OF_UNITS = rf"(?P<half> and a half)? ?(?P<unit>{UNIT})s?\b(?P<more> and a half)?"
LENGTH = rf"(?P<count>{COUNT}){_OF_UNITS}"
LENGTH_OR_UNIT = rf"(?P<count>{COUNT})?{_OF_UNITS}"


def pattern(source: str) -> re.Pattern[str]:
    """Matches from the start of a word, in any case, with any spacing."""
    spaced = source.replace("[- ]", r"[-\s]").replace(" ?", r"\s?").replace(" ", r"\s{1,3}")
    return re.compile(rf"(?<![\w$£€#/.])(?:{spaced})(?!\w)", re.IGNORECASE | re.ASCII)


def number(words: str) -> float:
    """The value of "12", "twenty-one", "third", "a couple of", "half a" or "a"."""
    if words[0].isdigit():
        return float(words.replace(",", ""))
    if words.lower().startswith("half"):
        return 0.5
    return sum(_NUMBERS.get(word) or _ORDINALS.get(word, 0) for word in re.split(r"[-\s]+", words.lower())) or 1


def unit(word: str) -> str:
    return _SHORT_UNITS.get(word.lower(), word.lower())


def month(word: str) -> int:
    return MONTHS.index(word[:3].lower()) + 1


def weekday(word: str) -> int:
    return [name[:3] for name in WEEKDAYS].index(word[:3].lower())
