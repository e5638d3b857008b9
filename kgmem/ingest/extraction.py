"""Runs the extractors over episodes and turns their statements into claims, outside any transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from kgmem.catalogue import Catalogue
from kgmem.embed.protocol import Embedder
from kgmem.engine.core import Engine
from kgmem.engine.settings import Settings
from kgmem.errors import ExtractionError, KgmemError, ModelError
from kgmem.extract.protocol import Change, Extractor, Statements, Turn
from kgmem.facts.claims import claim_of
from kgmem.facts.endings import endings_in
from kgmem.facts.linking import decisions_on
from kgmem.ingest.deduplication import EARLIER_TURNS
from kgmem.lang.secrets import is_masked, masked
from kgmem.llm import RefusedError
from kgmem.model import Claim, Entry, Episode, Statement, Vector
from kgmem.privacy.never_store import without_forbidden
from kgmem.privacy.restatements import Restatements
from kgmem.time.instants import local

ANSWER = "answer"
"""The extractor name on a claim that answers a conflict's question."""
_BATCH = 128
_PATIENCE = 24
"""An extractor that fails on this many turns in a row is given no more."""


@dataclass(slots=True)
class Extraction:
    """Episodes as they are to be stored, with their claims."""

    episodes: dict[str, Episode]
    claims: list[Claim] = field(default_factory=list)
    failure: Exception | None = None
    gave_up: bool = False
    """An extractor failed in a way that more turns would too."""
    forbidden: list[Restatements] = field(default_factory=list)
    """A matcher for the words of each claim that `never_store` dropped."""
    decisions: list[Entry] = field(default_factory=list)
    changes: dict[Episode, Sequence[Change]] = field(default_factory=dict)

    def match(self, engine: Engine, user_id: str, vectors: list[Vector], embedder: Embedder) -> None:
        """Decides which of the memory's facts the messages end, and which properties and instructions they replace."""
        try:
            self.decisions = decisions_on(engine, user_id, self.claims)
            self.claims += endings_in(engine, user_id, self.changes, self.claims, vectors, embedder)
        except ModelError as error:
            # The messages must be stored all the same, and those that may end something be read again.
            self.failure = self.failure or error
            self.episodes |= {e.id: replace(self.episodes[e.id], pending=True, extractors=()) for e in self.changes}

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


def extract_turns(
    turns: list[Turn],
    extractors: Sequence[Extractor],
    catalogue: Catalogue,
    settings: Settings,
    answers: Mapping[str, Statement],
) -> Extraction:
    """Runs each extractor on the turns, and returns their episodes and claims with `never_store` applied.

    A turn is marked pending if an extractor failed on it, or if there is no extractor.
    An answer to a conflict's question takes the place of what the extractors made of its sentence.
    """
    extraction = Extraction({})
    shown = _without_secrets(turns) if settings.mask_secrets else turns
    results = [_extract(extractor, shown, catalogue, extraction) for extractor in extractors]
    for episode, seen in ((turn.episode, masked_turn.episode) for turn, masked_turn in zip(turns, shown, strict=True)):
        read = {
            e.name: result[episode.id] for e, result in zip(extractors, results, strict=True) if episode.id in result
        }
        claims = {
            claim.id: claim
            for name, statements in read.items()
            for claim in (claim_of(statement, episode.said_at, name, episode) for statement in statements)
            if not is_masked(f"{claim.subject} {claim.qualifier} {claim.object}")
        }
        if answer := answers.get(episode.id):
            claims = {key: claim for key, claim in claims.items() if claim.span[0] >= answer.span[1]}
            settling = claim_of(answer, episode.said_at, ANSWER, episode)
            claims[settling.id] = settling
        told = next((found for found in read.values() if isinstance(found, Statements)), None)
        lasting = None if told is None else told.lasting
        done = replace(
            episode, lasting=lasting, extractors=tuple(read), pending=not extractors or len(read) < len(extractors)
        )
        extraction.episodes[episode.id], kept, forbidden = without_forbidden(done, claims.values(), catalogue, settings)
        extraction.claims += kept
        extraction.forbidden += forbidden
        # A cut would have moved the spans.
        if told is not None and told.changes and not (forbidden or answer):
            extraction.changes[seen] = told.changes
    return extraction


def _without_secrets(turns: list[Turn]) -> list[Turn]:
    """No extractor, and so no LLM, sees a key. A text keeps its length, so that spans hold for the stored one."""
    mask = cache(lambda episode: replace(episode, text=masked(episode.text, same_length=True)))
    return [replace(turn, episode=mask(turn.episode), earlier=tuple(map(mask, turn.earlier))) for turn in turns]


def _extract(
    extractor: Extractor, turns: list[Turn], catalogue: Catalogue, extraction: Extraction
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
            extraction.failure, extraction.gave_up = error, True
            break
        except Exception as error:  # noqa: BLE001 - raised to the caller once the episodes are safe
            if len(batch) > 1:
                # One message that is refused, or trips a bug, must not cost its neighbours their facts.
                batches += [[turn] for turn in reversed(batch)]
            else:
                extraction.failure = error
                # Refused messages stay pending, and so come in a row at each retry. They must not bar the rest.
                failures_in_a_row += not isinstance(error.__cause__, RefusedError)
    extraction.gave_up |= failures_in_a_row >= _PATIENCE
    return results
