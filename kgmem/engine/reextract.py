"""Reads stored messages again: those that are pending, and those that another extractor read."""

from collections.abc import Callable, Collection
from dataclasses import replace

from kgmem.embed.vectors import embed_passages, passage
from kgmem.engine.barring import without_echoes
from kgmem.engine.conflicts import answers_in
from kgmem.engine.core import Engine
from kgmem.engine.echoes import Echoes
from kgmem.engine.ledger import Ledger
from kgmem.engine.reading import ANSWER, Reading, passages, read_turns, turn
from kgmem.engine.redaction import ORPHANED
from kgmem.engine.replay import EARLIER_TURNS
from kgmem.model import Added, Claim, Episode, Semantic, Vector
from kgmem.store.protocol import WHOLE_SESSION, Reader
from kgmem.text import digest

_BATCH = 128
_LLM = "llm"


def reextract(
    engine: Engine, user_id: str, *, only: Collection[str] | None = None, advance: Callable[[float], None] | None = None
) -> Added:
    """Commits batch by batch, so that a failure or a kill loses little, and a second run does the rest."""
    names = {extractor.name for extractor in engine.extractors}
    with engine.read(user_id) as reader:
        episodes = reader.since(Episode) if only is None else reader.get(Episode, only)
    due = [e for e in episodes if not e.erased and (e.pending or (e.from_person and not names <= set(e.extractors)))]
    ids = [episode.id for episode in sorted(due, key=lambda e: (e.session_id, e.position))]
    results, failed = [], Reading({})
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        added, reading = _reextract_batch(engine, user_id, batch)
        results.append(added)
        if advance:
            advance(len(batch) / len(ids))
        if reading.failure:
            failed = Reading(failed.episodes | reading.episodes, failure=reading.failure)
            # Go on past an unreadable message, but not past an extractor that reads nothing.
            if all(episode.pending for episode in reading.episodes.values()):
                break
    failed.raise_failure()
    return Added(
        episodes=tuple(key for result in results for key in result.episodes),
        facts=tuple({fact.id: fact for result in results for fact in result.facts}.values()),
        superseded=tuple({fact.id: fact for result in results for fact in result.superseded}.values()),
    )


def _reextract_batch(engine: Engine, user_id: str, ids: list[str]) -> tuple[Added, Reading]:
    catalogue = engine.shared().catalogue
    while True:
        with engine.read(user_id) as reader:
            head = reader.head
            settings, embedding = engine.profile(reader)
            episodes = {episode.id: episode for episode in reader.get(Episode, ids) if not episode.erased}
            embedded = {vector.id for vector in reader.get(Vector, episodes)}
            turns = [
                turn(episode, reader.tail(episode.session_id, EARLIER_TURNS, episode.position), settings)
                for episode in (episodes[key] for key in ids if key in episodes)
                if episode.from_person
            ]
        reading = read_turns(turns, engine.extractors, catalogue, settings, answers_in(engine, user_id, turns))
        reading.episodes = {key: reading.episodes.get(key) or replace(e, pending=False) for key, e in episodes.items()}
        cut = {key for key, episode in reading.episodes.items() if episode.text != episodes[key].text}
        if reading.barred:
            with engine.read(user_id) as reader:
                replies = _cut_replies(reader, {episodes[key].session_id for key in cut}, reading.barred)
            reading.episodes |= replies
            cut |= replies.keys()
        texts = {k: passage(e) for k, e in reading.episodes.items() if not e.erased and (k in cut or k not in embedded)}
        vectors = embed_passages(engine.embedders.of(embedding), texts | passages(reading.claims, catalogue))
        with engine.write(user_id) as ledger:
            # An erasure or a new embedder starts an epoch, and may have changed what was read.
            if ledger.records.head.epoch != head.epoch:
                continue
            # A reply that came meanwhile may echo what is barred.
            if reading.barred and ledger.records.head.revision != head.revision + 1:
                continue
            added = _replace_claims(ledger, reading, vectors, cut)
        if cut:
            engine.store.purge()
        return added, reading


def _cut_replies(reader: Reader, sessions: set[str], barred: list[Echoes]) -> dict[str, Episode]:
    """The stored replies that echo what is barred, as they are to be stored."""
    stored = (e for session in sessions for e in reader.tail(session, WHOLE_SESSION) if not e.from_person)
    return {e.id: replace(cut, pending=False) for e in stored if (cut := without_echoes(e, barred)) != e}


def _replace_claims(ledger: Ledger, reading: Reading, vectors: list[Vector], cut: set[str]) -> Added:
    if cut:
        _drop_readings(ledger, cut)
    stored = {claim.id: claim for claim in ledger.records.claims_from(reading.episodes)}
    made = {claim.id for claim in reading.claims}
    withdrawn = [
        replace(claim, withdrawn_at=ledger.now)
        for claim in stored.values()
        if claim.id not in made and _gives_way(claim, reading.episodes[claim.episode_id or ""])
    ]
    # A claim that was withdrawn and is made again is a new one, so that `known_at` keeps the gap.
    new_ids = {
        claim.id: f"c{digest(claim.id, ledger.now)}" if claim.id in stored else claim.id
        for claim in reading.claims
        if claim.id not in stored or stored[claim.id].withdrawn_at
    }
    new = [replace(c, id=new_ids[c.id], recorded_at=ledger.now) for c in reading.claims if c.id in new_ids]
    needed = [v for v in vectors if v.id in new_ids or v.id in reading.episodes]
    ledger.put([*reading.episodes.values(), *(replace(v, id=new_ids.get(v.id, v.id)) for v in needed)])
    return replace(ledger.append(new + withdrawn).added(new), episodes=tuple(reading.episodes))


def _gives_way(claim: Claim, episode: Episode) -> bool:
    """Whether a new reading of the episode withdraws an old claim that it does not make."""
    # Neither of these can be read again: the sentence is cut, or the conflict is no longer open.
    if claim.withdrawn_at or claim.span == ORPHANED or claim.extractor == ANSWER:
        return False
    if claim.extractor in episode.extractors:
        return True
    # A run without the LLM must not undo what was paid for, nor a run that failed undo anything.
    is_downgrade = claim.extractor.startswith(_LLM) and not any(n.startswith(_LLM) for n in episode.extractors)
    return not (episode.pending or is_downgrade)


def _drop_readings(ledger: Ledger, cut: set[str]) -> None:
    """Removes all that was made from messages before `never_store` cut them."""
    claims = [claim.id for claim in ledger.records.claims_from(cut)]
    nodes = [node.id for node in ledger.records.since(Semantic) if not cut.isdisjoint(node.sources)]
    ledger.delete(Claim, claims)
    ledger.delete(Semantic, nodes)
    ledger.delete(Vector, [*claims, *nodes, *cut])
    ledger.refold_all()
    ledger.start_epoch()
