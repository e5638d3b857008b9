"""Makes the log's claims from statements."""

from dataclasses import fields
from datetime import datetime

from kgmem.model import Claim, Episode, Statement
from kgmem.text import digest, storable
from kgmem.time.instants import fixed

# Stored ids are digests of these.
_STATEMENT_FIELDS = [f.name for f in fields(Statement) if f.name != "minor"]


def claim_of(statement: Statement, said_at: datetime, extractor: str, episode: Episode | None = None) -> Claim:
    """The statement as a claim, with an id that depends only on its content, message, time and extractor."""
    values = {name: getattr(statement, name) for name in _STATEMENT_FIELDS}
    for name, value in values.items():
        if isinstance(value, datetime | str):
            values[name] = fixed(value) if isinstance(value, datetime) else storable(value).strip()
    values["context"], values["confidence"] = tuple(statement.context), float(statement.confidence)
    if episode is not None:
        start, end = statement.span
        values["span"] = (int(start), int(end)) if 0 <= start < end <= len(episode.text) else (0, len(episode.text))
    episode_id = episode.id if episode else None
    return Claim(
        **values,
        minor=bool(statement.minor),
        id=f"c{digest(episode_id, said_at, extractor, *values.values())}",
        episode_id=episode_id,
        said_at=said_at,
        position=episode.position if episode else 0,
        extractor=extractor,
        recorded_at=said_at,
    )
