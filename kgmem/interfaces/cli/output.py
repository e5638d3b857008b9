"""Tables for people and JSON for programs. Users' text is never read as markup or as terminal codes."""

import json
import re
from collections.abc import Iterable, Sequence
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


def print_facts(facts: Iterable[Fact], *, ids: bool = False) -> None:
    columns = ("subject", "predicate", "object", "from", "to", "status", "confidence", *(["id"] if ids else []))
    print_table(columns, (_fact_row(fact)[: len(columns)] for fact in facts), empty="No facts.")


def print_hits(hits: Iterable[Hit]) -> None:
    rows = ((f"{hit.score:.2f}", hit.kind, _day(hit.at), hit.text, " ".join(hit.sources[:3])) for hit in hits)
    print_table(("score", "kind", "date", "text", "sources"), rows)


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
