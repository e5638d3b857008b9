"""The write path: messages and direct statements into the log."""

from dataclasses import replace
from datetime import datetime

from kgmem.embed.vectors import embed_passages, passage
from kgmem.engine.core import Engine
from kgmem.engine.embedders import Embedding
from kgmem.engine.messages import Message
from kgmem.engine.reading import Reading, claim_of, passages, read_turns, turn
from kgmem.engine.reembed import reembed
from kgmem.engine.replay import admit
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.model import Added, Claim, Episode, Statement, Vector

# A larger memory whose script changes is left to consolidation, so that `add` stays quick.
_REEMBEDDED_AT_ONCE = 200


def add_messages(engine: Engine, user_id: str, messages: list[Message], *, extract: bool) -> Added:
    """Stores all the new messages with their claims and facts, or nothing."""
    while True:
        with engine.read(user_id) as reader:
            head = reader.head
            settings, embedding = engine.profile(reader)
            episodes, tails = admit(messages, reader)
        if not episodes:
            return Added()
        embedding = _embedding_for(engine, user_id, embedding, [episode.text for episode in episodes])
        reading = _read(engine, episodes, tails, settings, extract)
        vectors = embed_reading(engine, embedding, reading)
        with engine.write(user_id) as ledger:
            stored = embedding
            if ledger.records.head.revision != head.revision + 1 or ledger.records.head.epoch != head.epoch:
                # Another write came while the models ran. Their work stands unless it changed what they read.
                episodes, _ = admit(messages, ledger.records)
                current, stored = engine.profile(ledger.records)
                same_epoch = head.epoch in ("", ledger.records.head.epoch)
                if not (same_epoch and current == settings and stored.name in (None, embedding.name)):
                    continue
                if any(episode.id not in reading.episodes for episode in episodes):
                    continue
                stored = replace(
                    stored.after(e.text for e in episodes), name=embedding.name, chosen=embedding.chosen
                )
            places = {episode.id: episode.position for episode in episodes}
            kept = [
                replace(reading.episodes[key], position=at, recorded_at=ledger.now)
                for key, at in places.items()
            ]
            claims = [
                replace(claim, position=places[claim.episode_id], recorded_at=ledger.now)
                for claim in reading.claims
                if claim.episode_id in places
            ]
            owners = places.keys() | {claim.id for claim in claims}
            ledger.put([*kept, *(vector for vector in vectors if vector.id in owners), stored.entry()])
            added = ledger.append(claims).added(claims)
        reading.raise_failure()
        return replace(
            added,
            episodes=tuple(episode.id for episode in kept if not episode.erased),
            pending=tuple(episode.id for episode in kept if episode.pending),
        )


def add_statement(engine: Engine, user_id: str, statement: Statement, said_at: datetime) -> Added:
    """Stores a claim that comes from no message."""
    claim = claim_of(statement, said_at, "caller")
    catalogue = engine.shared().catalogue
    texts = passages([claim], catalogue)
    while True:
        with engine.read(user_id) as reader:
            settings, before = engine.profile(reader)
        if settings.forbids(catalogue[claim.predicate]):
            raise InputError(
                f"This user's never_store setting forbids {claim.predicate!r}. Change it with configure()."
            )
        embedding = _embedding_for(engine, user_id, before, list(texts.values())) if texts else before
        vectors = embed_passages(engine.embedders.of(embedding), texts) if texts else []
        with engine.write(user_id) as ledger:
            if ledger.records.get(Claim, [claim.id]):
                return Added()
            stored = engine.profile(ledger.records)[1]
            if texts and stored.name not in (None, embedding.name):
                continue
            if texts:
                counted = replace(stored.after(texts.values()), name=embedding.name, chosen=embedding.chosen)
                ledger.put([*vectors, counted.entry()])
            return ledger.append([replace(claim, recorded_at=ledger.now)]).added([claim])


def embed_reading(engine: Engine, embedding: Embedding, reading: Reading) -> list[Vector]:
    texts = {episode.id: passage(episode) for episode in reading.episodes.values() if not episode.erased}
    return embed_passages(
        engine.embedders.of(embedding), texts | passages(reading.claims, engine.shared().catalogue)
    )


def _read(
    engine: Engine,
    episodes: list[Episode],
    tails: dict[str, list[Episode]],
    settings: Settings,
    extract: bool,
) -> Reading:
    turns = []
    for episode in episodes:
        if episode.from_person:
            turns.append(turn(episode, tails[episode.session_id], settings))
        tails[episode.session_id].append(episode)
    reading = read_turns(turns, engine.extractors if extract else (), engine.shared().catalogue, settings)
    reading.episodes = {episode.id: reading.episodes.get(episode.id, episode) for episode in episodes}
    return reading


def _embedding_for(engine: Engine, user_id: str, stored: Embedding, texts: list[str]) -> Embedding:
    """The user's embedding once `texts` are counted. A small memory follows a change of script at once."""
    embedding = engine.embedders.assigned(stored.after(texts))
    follows_script = engine.embedders.chosen_name is None and stored.messages <= _REEMBEDDED_AT_ONCE
    if follows_script and embedding.suited != embedding.name:
        reembed(engine, user_id, embedding.suited)
        return replace(embedding, name=embedding.suited)
    return embedding
