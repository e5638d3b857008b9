"""Extracts stored messages again: those that are pending, and those that a current extractor has not seen."""

from collections.abc import Callable
from dataclasses import replace

from kgmem.embed.vectors import claim_passages, embed_passages, passage
from kgmem.engine.core import Engine
from kgmem.engine.transaction import Transaction
from kgmem.facts import folding
from kgmem.facts.conflicts import answers_in
from kgmem.ingest.deduplication import EARLIER_TURNS
from kgmem.ingest.extraction import ANSWER, Extraction, extract_turns, turn
from kgmem.model import Added, Claim, Episode, Semantic, Vector
from kgmem.privacy.never_store import without_restatements
from kgmem.privacy.restatements import Restatements
from kgmem.store.protocol import WHOLE_SESSION, Reader
from kgmem.text import digest

_BATCH = 128
_LLM = "llm"


def reextract(engine: Engine, user_id: str, *, advance: Callable[[float], None] | None = None) -> Added:
    """Extracts the messages that need it. Each batch commits, so a second run finishes an interrupted one."""
    with engine.read(user_id) as reader:
        episodes = reader.since(Episode)
    due = [e for e in episodes if not e.erased and (e.pending or _is_unread(e, engine))]
    ids = [episode.id for episode in sorted(due, key=lambda e: (e.session_id, e.position))]
    results, failed = [], Extraction({})
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        added, extraction = _reextract_batch(engine, user_id, batch)
        results.append(added)
        if advance:
            advance(len(batch) / len(ids))
        if extraction.failure:
            failed = Extraction(failed.episodes | extraction.episodes, failure=extraction.failure)
        if extraction.gave_up:
            break
    failed.raise_failure()
    return Added(
        episodes=tuple(key for result in results for key in result.episodes),
        facts=tuple({fact.id: fact for result in results for fact in result.facts}.values()),
        superseded=tuple({fact.id: fact for result in results for fact in result.superseded}.values()),
    )


def _is_unread(episode: Episode, engine: Engine) -> bool:
    """A message that an erasure left pending has been read, and lacks only its vector."""
    return episode.from_person and any(extractor.name not in episode.extractors for extractor in engine.extractors)


def _reextract_batch(engine: Engine, user_id: str, ids: list[str]) -> tuple[Added, Extraction]:
    catalogue = engine.shared().catalogue
    while True:
        with engine.read(user_id) as reader:
            head = reader.head
            settings, embedding = engine.configuration(reader)
            episodes = {episode.id: episode for episode in reader.get(Episode, ids) if not episode.erased}
            embedded = {vector.id for vector in reader.get(Vector, episodes)}
            turns = [
                turn(episode, reader.tail(episode.session_id, EARLIER_TURNS, episode.position), settings)
                for episode in (episodes[key] for key in ids if key in episodes)
                if _is_unread(episode, engine)
            ]
        extraction = extract_turns(turns, engine.extractors, catalogue, settings, answers_in(engine, user_id, turns))
        read = set(extraction.episodes)
        extraction.episodes = {
            key: extraction.episodes.get(key) or replace(e, pending=False) for key, e in episodes.items()
        }
        cut = {key for key, episode in extraction.episodes.items() if episode.text != episodes[key].text}
        if extraction.forbidden:
            with engine.read(user_id) as reader:
                replies = _cut_replies(reader, {episodes[key].session_id for key in cut}, extraction.forbidden)
            extraction.episodes |= replies
            cut |= replies.keys()
        texts = {
            k: passage(e) for k, e in extraction.episodes.items() if not e.erased and (k in cut or k not in embedded)
        }
        embedder = engine.embedders.of(embedding)
        vectors = embed_passages(embedder, texts | claim_passages(extraction.claims, catalogue))
        extraction.match(engine, user_id, vectors, embedder)
        with engine.write(user_id) as transaction:
            # An erasure or a new embedder starts an epoch, and may have changed what was read.
            if transaction.records.head.epoch != head.epoch:
                continue
            # A reply that came meanwhile may restate what is forbidden.
            if extraction.forbidden and transaction.records.head.revision != head.revision + 1:
                continue
            added = _replace_claims(transaction, extraction, read, vectors, cut)
        if cut:
            engine.store.purge()
        return added, extraction


def _cut_replies(reader: Reader, sessions: set[str], forbidden: list[Restatements]) -> dict[str, Episode]:
    """By id, the sessions' stored replies that restate a forbidden claim, with those sentences cut."""
    stored = (e for session in sessions for e in reader.tail(session, WHOLE_SESSION) if not e.from_person)
    return {e.id: replace(cut, pending=False) for e in stored if (cut := without_restatements(e, forbidden)) != e}


def _replace_claims(
    transaction: Transaction, extraction: Extraction, read: set[str], vectors: list[Vector], cut: set[str]
) -> Added:
    if cut:
        _drop_derived(transaction, cut)
    stored = {claim.id: claim for claim in transaction.records.claims_from(read)}
    made = {claim.id for claim in extraction.claims}
    withdrawn = [
        replace(claim, withdrawn_at=transaction.now)
        for claim in stored.values()
        if claim.id not in made and _gives_way(claim, extraction.episodes[claim.episode_id or ""])
    ]
    # A claim that was withdrawn and is made again is a new one, so that `known_at` keeps the gap.
    new_ids = {
        claim.id: f"c{digest(claim.id, transaction.now)}" if claim.id in stored else claim.id
        for claim in extraction.claims
        if claim.id not in stored or stored[claim.id].withdrawn_at
    }
    new = [replace(c, id=new_ids[c.id], recorded_at=transaction.now) for c in extraction.claims if c.id in new_ids]
    needed = [v for v in vectors if v.id in new_ids or v.id in extraction.episodes]
    transaction.put([*extraction.episodes.values(), *(replace(v, id=new_ids.get(v.id, v.id)) for v in needed)])
    decisions = [replace(e, cites=tuple(new_ids.get(key, key) for key in e.cites)) for e in extraction.decisions]
    added = folding.append(transaction, new + withdrawn, decisions).added(new)
    return replace(added, episodes=tuple(extraction.episodes))


def _gives_way(claim: Claim, episode: Episode) -> bool:
    """Whether an old claim is withdrawn when a new extraction of its episode does not make it again."""
    # An orphan or an answer cannot be extracted again: its sentence is cut, or its conflict is closed.
    if claim.withdrawn_at or claim.source is None or claim.extractor == ANSWER:
        return False
    if claim.extractor in episode.extractors:
        return True
    # A run without the LLM keeps the LLM's claims, and a failed extractor withdraws nothing.
    is_downgrade = claim.extractor.startswith(_LLM) and not any(n.startswith(_LLM) for n in episode.extractors)
    return not (episode.pending or is_downgrade)


def _drop_derived(transaction: Transaction, cut: set[str]) -> None:
    """Deletes the claims, nodes and vectors made from the messages before `never_store` cut them, and folds again."""
    claims = [claim.id for claim in transaction.records.claims_from(cut)]
    nodes = [node.id for node in transaction.records.since(Semantic) if not cut.isdisjoint(node.sources)]
    transaction.delete(Claim, claims)
    transaction.delete(Semantic, nodes)
    transaction.delete(Vector, [*claims, *nodes, *cut])
    folding.refold_all(transaction)
    transaction.start_epoch()
