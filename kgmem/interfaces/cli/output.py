"""Tables for people and JSON for programs. Users' text is never read as markup or as terminal codes."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from kgmem.jsonable import jsonable
from kgmem.lang import DEFAULT
from kgmem.model import Fact, Hit, Precision
from kgmem.time.instants import written

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    print(_printable(text))


def print_json(value: object) -> None:
    print(json.dumps(jsonable(value), ensure_ascii=False, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "Nothing found.") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else _printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table if table.row_count else Text(empty))


def table(*columns: str, empty: str = "Nothing found.") -> Callable[[Iterable[object]], None]:
    """A function that prints these attributes of each record."""
    return lambda records: print_table(columns, ([_cell(getattr(r, c)) for c in columns] for r in records), empty=empty)


def print_facts(facts: Iterable[Fact], *, ids: bool = False) -> None:
    columns = ("subject", "predicate", "object", "from", "to", "status", "confidence", *(["id"] if ids else []))
    _print_owned(columns, [(fact.user_id, *_fact_row(fact)[: len(columns)]) for fact in facts], "No facts.")


def print_hits(hits: Iterable[Hit]) -> None:
    rows = [(h.user_id, f"{h.score:.2f}", h.kind, _day(h.at), h.text, h.title or " ".join(h.sources[:3])) for h in hits]
    _print_owned(("score", "kind", "date", "text", "sources"), rows, "Nothing found.")


def _print_owned(columns: Sequence[str], rows: Sequence[Sequence[object]], empty: str) -> None:
    """Each row starts with the id of its memory, which is shown where several were read."""
    first = 0 if any(row[0] for row in rows) else 1
    print_table(("memory", *columns)[first:], (row[first:] for row in rows), empty=empty)


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return written(value, "exact")
    return ", ".join(value) if isinstance(value, tuple) else value


def _fact_row(fact: Fact) -> tuple[object, ...]:
    details = [fact.qualifier, None if fact.amount is None else DEFAULT.wording.quantity(fact.amount, fact.unit)]
    if fact.due:
        details.append(f"due {written(fact.due, fact.due_precision)}")
    detail = ", ".join(part for part in details if part and part not in fact.object)
    described = f"{fact.object} ({detail})" if detail else fact.object
    times = _day(fact.valid_from, fact.precision), _day(fact.valid_to)
    return fact.subject, fact.predicate, described, *times, fact.status, f"{fact.confidence:.2f}", fact.id


def _day(moment: datetime | None, precision: Precision = "day") -> str | None:
    return written(moment, "day" if precision == "exact" else precision) if moment else None


def _printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)
