"""CSV and TSV, with a header row and a message in each row below it."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from kgmem.errors import InputError
from kgmem.exchange.readers.fields import Fields, key, message
from kgmem.exchange.readers.found import Found, lines, note
from kgmem.limits import MESSAGE_CHARACTERS

_DELIMITERS = ",\t;|，"
_HEADER_ROWS = 30
_HEADER_CHARACTERS = 50_000


@dataclass(frozen=True, slots=True)
class Header:
    delimiter: str
    line: int
    cells: list[str]
    candidates: dict[str, list[str]]


def find_header(text: str, fields: Fields) -> Header | None:
    """The row near the top that names the text's column and most others, whatever separates them."""
    headers = []
    for number, line in enumerate(islice(io.StringIO(text[:_HEADER_CHARACTERS]), _HEADER_ROWS), 1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if "content" in (candidates := fields.among(cells)):
                    headers.append(Header(delimiter, number, cells, candidates))
    return max(headers, key=lambda header: len(header.candidates), default=None)


def read_table(text: str, fields: Fields) -> list[Found]:
    header = find_header(text, fields)
    if header is None:
        raise InputError(
            "No header row names the column of the messages. Add one, such as role,content,timestamp, "
            "or name that column with --field content=HEADING."
        )
    columns = _columns(header, fields)
    *above, body = text.split("\n", header.line - 1)
    if titles := [n for n, line in enumerate(above, 1) if key(line) not in ("", "sep")]:
        note(f"Passed over {lines(titles)}, above the header.")
    found, without_text = [], []
    for number, row in _rows(body, header):
        if not any(cell.strip() for cell in row) or row == header.cells:
            continue
        if any(cell.strip() for cell in row[len(header.cells) :]) or len(row) <= columns["content"]:
            raise InputError(
                f"line {number} does not have the header's {len(header.cells)} cells. "
                f"Quote text that holds {header.delimiter!r} or a line break, and delete any other rows."
            )
        values = {field: row[index].strip() for field, index in columns.items() if index < len(row)}
        if not values["content"]:
            without_text.append(number)
            continue
        found.append(message(values, f"line {number}"))
        if columns.keys() & {"role", "name"} == {"role"} and found[-1].role is None:
            raise InputError(f"line {number} has no role. Fill in user or assistant.")
    if without_text:
        note(f"Passed over {lines(without_text)}, with no text.")
    return found


def _columns(header: Header, fields: Fields) -> dict[str, int]:
    for field in fields.chosen.keys() - header.candidates.keys():
        raise InputError(f"line {header.line}: the header has no column that --field names for {field}.")
    for field, (first, *others) in header.candidates.items():
        if others and (key(first) != key(field) or key(first) == key(others[0])):
            raise InputError(
                f"line {header.line}: both {first!r} and {others[0]!r} may be the {field} column. "
                f"Rename one, or choose with --field {field}=HEADING."
            )
    return {field: header.cells.index(headings[0]) for field, headings in header.candidates.items()}


def _rows(body: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MESSAGE_CHARACTERS))
    reader = csv.reader(io.StringIO(body), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    number, rows = header.line, []
    try:
        for row in reader:
            rows.append((number, row))
            number = header.line + reader.line_num
    except csv.Error:
        if header.delimiter != "\t":
            raise InputError(
                f"line {number} has a stray or unclosed quote, or a cell that is too long. "
                'Inside quoted text, write each " as "".'
            ) from None
        # Many programs write TSV with no quoting at all.
        rows = [(number, line.split("\t")) for number, line in enumerate(body.split("\n"), header.line)]
    return iter(rows[1:])
