"""Runs the extractors over episodes and turns their statements into claims, outside any transaction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime

from kgmem.catalogue import Catalogue
from kgmem.engine.barring import without_barred
from kgmem.engine.echoes import Echoes
from kgmem.engine.replay import EARLIER_TURNS
from kgmem.engine.settings import Settings
from kgmem.errors import ExtractionError, KgmemError, ModelError
from kgmem.extract.protocol import Extractor, Turn
from kgmem.model import Claim, Episode, Statement
from kgmem.text import digest, storable
from kgmem.time.instants import fixed, local

ANSWER = "answer"
"""The extractor of a claim that answers a conflict's question."""
_BATCH = 128
_PATIENCE = 3
_STATEMENT_FIELDS = [f.name for f in fields(Statement)]


@dataclass(slots=True)
class Reading:
    """Episodes as they are to be stored, with their claims."""

    episodes: dict[str, Episode]
    claims: list[Claim] = field(default_factory=list)
    failure: Exception | None = None
    barred: list[Echoes] = field(default_factory=list)
    """Finds the words of the claims that `never_store` dropped."""

    def raise_failure(self) -> None:
        if self.failure is None:
            return
        pending = tuple(episode.id for episode in self.episodes.values() if episode.pending)
        # Other exceptions may quote the message.
        cause = self.failure if isinstance(self.failure, KgmemError) else f"{type(self.failure).__name__}."
        raise ExtractionError(
            f"Extraction failed: {cause} The messages are stored and searchable, and {len(pending)} of them are "
            "marked pending. Finish with `kgmem reextract` or Memory.reextract().",
            pending=pending,
        ) from self.failure


def turn(episode: Episode, before: Sequence[Episode], settings: Settings) -> Turn:
    earlier = (e for e in before[-EARLIER_TURNS:] if not e.erased and e.said_at <= episode.said_at)
    now = local(episode.said_at, settings.zone)
    return Turn(episode=episode, earlier=tuple(earlier), now=now, week_start=settings.first_weekday)


def read_turns(
    turns: list[Turn],
    extractors: Sequence[Extractor],
    catalogue: Catalogue,
    settings: Settings,
    answers: Mapping[str, Statement],
) -> Reading:
    """A turn that some extractor failed on, or that none was asked to read, is marked pending.

    An answer to a conflict's question takes the place of what the extractors made of its sentence.
    """
    reading = Reading({})
    results = [_extract(extractor, turns, catalogue, reading) for extractor in extractors]
    for episode in (turn.episode for turn in turns):
        read = {
            e.name: result[episode.id] for e, result in zip(extractors, results, strict=True) if episode.id in result
        }
        claims = {
            claim.id: claim
            for name, statements in read.items()
            for claim in (claim_of(statement, episode.said_at, name, episode) for statement in statements)
        }
        if answer := answers.get(episode.id):
            claims = {key: claim for key, claim in claims.items() if claim.span[0] >= answer.span[1]}
            settling = claim_of(answer, episode.said_at, ANSWER, episode)
            claims[settling.id] = settling
        done = replace(episode, extractors=tuple(read), pending=not extractors or len(read) < len(extractors))
        reading.episodes[episode.id], kept, barred = without_barred(done, claims.values(), catalogue, settings)
        reading.claims += kept
        reading.barred += barred
    return reading


def claim_of(statement: Statement, said_at: datetime, extractor: str, episode: Episode | None = None) -> Claim:
    """The statement as a claim, with an id that depends only on what was said, where, and who read it."""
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
        id=f"c{digest(episode_id, said_at, extractor, *values.values())}",
        episode_id=episode_id,
        said_at=said_at,
        position=episode.position if episode else 0,
        extractor=extractor,
        recorded_at=said_at,
    )


def passages(claims: Iterable[Claim], catalogue: Catalogue) -> dict[str, str]:
    """The texts to embed for the claims that can found a fact."""
    return {claim.id: catalogue.sentence(claim) for claim in claims if claim.stance != "ended"}


def _extract(
    extractor: Extractor, turns: list[Turn], catalogue: Catalogue, reading: Reading
) -> dict[str, list[Statement]]:
    results: dict[str, list[Statement]] = {}
    size = getattr(extractor, "batch_size", _BATCH)
    batches = [turns[start : start + size] for start in reversed(range(0, len(turns), size))]
    failures_in_a_row = 0
    while batches and failures_in_a_row < _PATIENCE:
        batch = batches.pop()
        try:
            found = extractor.extract(batch, catalogue)
            results |= {turn.episode.id: statements for turn, statements in zip(batch, found, strict=True)}
            failures_in_a_row = 0
        except ModelError as error:
            # An endpoint that is down, or a model that is missing, would fail every other batch too.
            reading.failure = error
            break
        except Exception as error:  # noqa: BLE001 - raised to the caller once the episodes are safe
            if len(batch) > 1 and not isinstance(error, ExtractionError):
                # One message that trips a bug must not cost its neighbours their facts.
                batches += [[turn] for turn in reversed(batch)]
            else:
                reading.failure = error
                failures_in_a_row += 1
    return results
