"""The readers' entry point: from a file in any known format to messages for `Memory.add`."""

import os
import re
from collections.abc import Collection, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, BinaryIO

from kgmem.errors import InputError
from kgmem.exchange.readers.assembly import drafts_of, fill_times, finished, oldest_first
from kgmem.exchange.readers.documents import read_document
from kgmem.exchange.readers.fields import Fields
from kgmem.exchange.readers.found import Found, read_each
from kgmem.exchange.readers.source import name_of, read_texts
from kgmem.exchange.readers.speakers import Speakers
from kgmem.exchange.readers.tables import find_header, read_table
from kgmem.exchange.readers.times import Times
from kgmem.exchange.readers.transcripts import read_transcript
from kgmem.limits import checked_id, checked_ids
from kgmem.time.instants import When, read_instant, read_zone


class Format(StrEnum):
    JSON = "json"
    """JSON or JSON Lines, the exports of assistants and messengers included."""
    CSV = "csv"
    """With any usual delimiter."""
    TRANSCRIPT = "transcript"
    TEXT = "text"
    """The whole file is one message."""


_SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Format.JSON),
    **dict.fromkeys((".csv", ".tsv"), Format.CSV),
}
SUFFIXES = (*_SUFFIXES, ".zip", ".txt", ".md")
"""How the names of files with dialogue usually end."""

# "[09:30] Ada: Hello" opens with a bracket too.
_OPENS_AS_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[{\["\]]|$))')
_OPENS_AS_MARKUP = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)


def read_dialogue(
    source: str | os.PathLike[str] | BinaryIO,
    *,
    format: str | None = None,
    encoding: str | None = None,
    fields: Mapping[str, str] | None = None,
    me: Collection[str] = (),
    assistants: Collection[str] = (),
    speakers: Collection[str] = (),
    day_first: bool | None = None,
    timezone: str = "UTC",
    session_id: str | None = None,
    at: When | None = None,
    new_ids: bool = False,
) -> list[dict[str, Any]]:
    """The messages of a file, all checked, each with an id that is the same at every reading.

    What had to be assumed or passed over is logged as a warning. So is a message that is too long, and a fault in
    one chat of a list: the rest is still read.

    Args:
        source: A path, or a file opened in binary mode.
        format: "json", "csv", "transcript" or "text". By default the file's name and first lines decide.
        encoding: For a file without a byte-order mark that is not UTF-8, UTF-16, GBK or Windows-1252.
        fields: The column or key of each field that has an unusual name: `{"content": "said"}`.
        me: Speakers who are the user.
        assistants: Speakers who are assistants.
        speakers: Speakers who are other people. In a transcript, unknown labels are then part of the text.
        day_first: Whether 01/02/2024 is in February. Needed only if no date in the file shows it.
        timezone: The IANA zone of Unix times and of times without an offset.
        session_id: The conversation, for messages that name none.
        at: When they were said, for conversations without times.
        new_ids: Ignore the file's own message ids.

    Raises:
        InputError: Names the place in the file, the fault and the fix.
    """
    if format is not None and format not in list(Format):
        raise InputError(f"format must be one of {', '.join(Format)}, not {format!r}.")
    zone = read_zone(timezone)
    said_at = None if at is None else read_instant(at, zone, name="at")
    session = None if session_id is None else checked_id(session_id, "session_id")
    named = Fields(fields or {})
    cast = Speakers(checked_ids(me, "me"), checked_ids(assistants, "assistants"), checked_ids(speakers, "speakers"))
    file = Path(source) if isinstance(source, str | os.PathLike) else source
    try:
        texts = read_texts(file, encoding)
        kind = Format(format) if format else _format_of(texts[0], file, named)
        found = read_each(texts, lambda text: _read(text, kind, named, cast), "a file of the zip")
        drafts = drafts_of(found, cast, Times(found, zone, day_first), session)
        drafts = oldest_first(drafts) if kind == Format.CSV else drafts
        fill_times(drafts)
        if messages := finished(drafts, said_at, keep_ids=not new_ids):
            return messages
        raise InputError("It holds no text by a person or an assistant. Check that it is the right file.")
    except InputError as error:
        raise InputError(f"{name_of(file)}: {error}") from None


def _format_of(text: str, file: Path | BinaryIO, fields: Fields) -> Format:
    if _OPENS_AS_MARKUP.match(text):
        raise InputError("This is a web page or XML. From an export, use conversations.json or the zip.")
    if _OPENS_AS_JSON.match(text):
        return Format.JSON
    if isinstance(file, Path) and file.suffix.lower() in _SUFFIXES:
        return _SUFFIXES[file.suffix.lower()]
    header = find_header(text, fields)
    return Format.CSV if header and len(header.candidates) > 1 else Format.TRANSCRIPT


def _read(text: str, kind: Format, fields: Fields, speakers: Speakers) -> list[Found]:
    if not text or text.isspace():
        raise InputError("It is empty. Check that it is the right file.")
    match kind:
        case Format.JSON:
            return read_document(text, fields)
        case Format.CSV:
            return read_table(text, fields)
        case Format.TRANSCRIPT:
            return read_transcript(text, speakers)
        case Format.TEXT:
            return [Found(where="the text", role="user", content=text.strip())]
