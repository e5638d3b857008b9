"""Timestamps as exports and spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta, timezone, tzinfo
from functools import partial

from dateutil import parser

from kgmem.errors import InputError
from kgmem.exchange.readers.found import Found, shown

_LONGEST = 100
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_SPREADSHEET_DAYS = range(30_000, 70_000)
_SPREADSHEET_START = datetime.fromisoformat("1899-12-30")
# Left out, since each names several zones: BST, CST, IST.
_ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9},
}
# The words for parts of the day, each with the hour at which its twelve hours start.
_DAY_PARTS = {
    0: r"a\.? ?m\.?|vorm\.|morgens|in the morning|da manhã|da madrugada|de la mañana|de la madrugada"
    r"|π\.?μ\.?|öö|ص|上午|早上|清晨|凌晨|午前|오전",
    12: r"p\.? ?m\.?|nachm\.|nachmittags|abends|in the afternoon|in the evening|da tarde|de la tarde"
    r"|μ\.?μ\.?|ös|م|下午|傍晚|午後|오후",
    6: "mittags|noon|中午",
    17: "晚上",
    18: "nachts|at night|da noite|de la noche|半夜",
}
_CLOCK = r"(?<![\d:])(?P<hour>\d\d?)(?P<rest>(?::\d\d){1,2})"


def _in_24_hours(start: int, clock: re.Match[str]) -> str:
    hour = int(clock["hour"])
    return f" {hour if hour > 12 else (start + (hour - start) % 12) % 24}{clock['rest']}"


_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(\d{4})\. ?(\d\d?)\. ?(\d\d?)\.", r"\1-\2-\3"),
    (r"(?<=\d)\.?[,،]? (?:klo|kl\.?|à|às|um|om|a las|г\.,?|р\.,?)? ?(?=\d\d?(?:[:.]| h )\d\d)", " "),
    (r"(?<=\d) h (?=\d\d)", ":"),
    ("،", ","),
    (r"(\d{4}) ?年 ?(\d+) ?月 ?(\d+) ?[日号]?", r"\1-\2-\3 "),
    (r"(?:星期|周)[一二三四五六日天]", ""),
    (r"(?<!\d)(\d+)[点时](?:(\d+)分?(?:(\d+)秒)?)?", lambda m: f"{m[1]}:{m[2] or '00'}:{m[3] or '00'}"),
    (r"(?<= )(\d\d?)\.(\d\d)(?:\.(\d\d))?(?= |$)", lambda m: f"{m[1]}:{m[2]}:{m[3] or '00'}"),
    *(
        (f"(?i){pattern}", partial(_in_24_hours, start))
        for start, words in _DAY_PARTS.items()
        for pattern in (rf"{_CLOCK} ?(?:{words})(?!\w)", rf"(?<![a-z])(?:{words}) ?{_CLOCK}")
    ),
    # dateutil reads "GMT+8" as POSIX does, eight hours west.
    (r"(?:GMT|UTC) ?(?=[+-]\d)", ""),
    (r"(?<=\d) ?(?:\([^\d()]*\)|\[[\w/]+\])$", ""),
)


class _UnreadableError(Exception):
    """A timestamp that cannot be read. The message is the rest of a sentence that starts "the time ..."."""


class Times:
    """Reads one file's timestamps, which all put the day and the month in one order."""

    def __init__(self, messages: Iterable[Found], zone: tzinfo, day_first: bool | None) -> None:
        self._zone = zone
        self._day_first = _order_shown(messages) if day_first is None else day_first

    def of(self, found: Found) -> datetime | None:
        if found.timestamp is None:
            return None
        try:
            moment = self._read(found.timestamp)
        except _UnreadableError as error:
            raise InputError(f"{found.where}: the time ({shown(found.timestamp)}) {error}") from None
        except (ValueError, ArithmeticError, OSError):
            raise InputError(
                f"{found.where}: the time ({shown(found.timestamp)}) is not a whole, valid date. "
                "Write it like 2024-06-01 or 2024-06-01 09:30."
            ) from None
        return moment if moment.tzinfo else moment.replace(tzinfo=self._zone)

    def _read(self, value: object) -> datetime:
        text = _plain(value)
        if _NUMBER.fullmatch(text) and not re.fullmatch(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?", text):
            return self._counted(float(text.replace(",", ".")))
        if re.fullmatch(r"[\d.,]+E\+?\d+", text, re.IGNORECASE):
            raise _UnreadableError("was rounded by a spreadsheet. Format the column as text and save it again.")
        if re.match(r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?$", text):
            return datetime.fromisoformat(text)
        for pattern, replacement in _REWRITES:
            text = re.sub(pattern, replacement, text)
        text = _DAY_AND_MONTH.sub(self._year_first, text)
        # dateutil fills in what is missing, which shows when two defaults give two results.
        first, second = (
            parser.parse(text, default=datetime.fromisoformat(default), tzinfos=_zone_of)
            for default in ("2000-01-01", "2004-03-03")
        )
        if first != second:
            raise ValueError
        return first

    def _counted(self, number: float) -> datetime:
        if int(number) in _SPREADSHEET_DAYS:
            return _SPREADSHEET_START + timedelta(seconds=round(number * 86_400))
        for per_second in (1, 10**3, 10**6, 10**9):
            if 5e8 < number / per_second < 5e9:
                # A Unix time says nothing of the speaker's offset, which decides what "yesterday" is.
                return datetime.fromtimestamp(number / per_second, self._zone)
        raise ValueError

    def _year_first(self, match: re.Match[str]) -> str:
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        # No country that writes dots puts the month first.
        day_first = True if self._day_first is None and match[2] == "." else self._day_first
        if day_first is None and first != second and max(first, second) <= 12:
            raise _UnreadableError("may have the day or the month first. Add --day-first or --month-first.")
        day, month = (first, second) if day_first else (second, first)
        if day <= 12 < month <= 31:
            raise _UnreadableError(
                f"does not have the {'day' if day_first else 'month'} first, "
                "as the other dates or the option say. Write all dates alike."
            )
        return f"{year if year > 99 else year + (2000 if year < 70 else 1900)}-{month:02}-{day:02}"


def _plain(value: object) -> str:
    if type(value) not in (str, int, float) or len(text := str(value)) > _LONGEST:
        raise ValueError
    return " ".join(unicodedata.normalize("NFKC", text).replace("\u200e", "").replace("\u200f", "").split()).lstrip("'")


def _order_shown(messages: Iterable[Found]) -> bool | None:
    """Whether the day comes first, by the first date that can be read in one way only."""
    for found in messages:
        if isinstance(found.timestamp, str) and (match := _DAY_AND_MONTH.search(found.timestamp[:_LONGEST])):
            first, second = int(match[1]), int(match[3])
            if min(first, second) <= 12 < max(first, second) <= 31:
                return first > second
    return None


def _zone_of(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name is not None and name not in _ZONE_HOURS:
        raise _UnreadableError("names a zone that is unknown or ambiguous. Write its offset, such as +08:00.")
    return None if name is None else timezone(timedelta(hours=_ZONE_HOURS[name]))
