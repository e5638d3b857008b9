"""The write path: messages and direct statements into the log."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

from kgmem.embed.vectors import embed_passages, passage
from kgmem.engine.core import Engine
from kgmem.engine.embedders import Embedding
from kgmem.engine.ledger import Ledger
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
            settings, stored = engine.profile(reader)
            episodes, tails = admit(messages, reader)
        if not episodes:
            return Added()
        embedding = _embedding_for(engine, user_id, stored, [episode.text for episode in episodes])
        reading, vectors = _read(engine, episodes, tails, settings, embedding, extract)
        with engine.write(user_id) as ledger:
            latest = ledger.records.head
            if (latest.epoch, latest.revision - 1) != head:
                # Another write may have come while the models ran. Their work stands if their input does.
                episodes, _ = admit(messages, ledger.records)
                current, stored = engine.profile(ledger.records)
                if (
                    head.epoch not in ("", latest.epoch)
                    or current != settings
                    or stored.name not in (None, embedding.name)
                    or any(episode.id not in reading.episodes for episode in episodes)
                ):
                    continue
            if not episodes:
                return Added()
            ledger.put([_counted(stored, embedding, (episode.text for episode in episodes)).entry()])
            added = _save(ledger, {episode.id: episode.position for episode in episodes}, reading, vectors)
        reading.raise_failure()
        return added


def _save(ledger: Ledger, places: dict[str, int], reading: Reading, vectors: list[Vector]) -> Added:
    episodes = [replace(reading.episodes[key], position=at, recorded_at=ledger.now) for key, at in places.items()]
    claims = [
        replace(claim, position=places[claim.episode_id], recorded_at=ledger.now)
        for claim in reading.claims
        if claim.episode_id in places
    ]
    owners = places.keys() | {claim.id for claim in claims}
    ledger.put([*episodes, *(vector for vector in vectors if vector.id in owners)])
    return replace(
        ledger.append(claims).added(claims),
        episodes=tuple(episode.id for episode in episodes if not episode.erased),
        pending=tuple(episode.id for episode in episodes if episode.pending),
    )


def add_statements(engine: Engine, user_id: str, statements: list[Statement], said_at: datetime) -> Added:
    """Stores claims that come from no message."""
    claims = [claim_of(statement, said_at, "caller") for statement in statements]
    catalogue = engine.shared().catalogue
    texts = passages(claims, catalogue)
    while True:
        with engine.read(user_id) as reader:
            settings, embedding = engine.profile(reader)
        for claim in claims:
            if claim.id in texts and settings.forbids(catalogue[claim.predicate]):
                raise InputError(f"This user's never_store forbids {claim.predicate!r}. Change it with configure().")
        if texts:
            embedding = _embedding_for(engine, user_id, embedding, list(texts.values()))
        vectors = embed_passages(engine.embedders.of(embedding), texts) if texts else []
        with engine.write(user_id) as ledger:
            known = {claim.id for claim in ledger.records.get(Claim, [claim.id for claim in claims])}
            new = [replace(claim, recorded_at=ledger.now) for claim in claims if claim.id not in known]
            if new and texts:
                stored = engine.profile(ledger.records)[1]
                if stored.name not in (None, embedding.name):
                    continue
                ledger.put([*vectors, _counted(stored, embedding, texts.values()).entry()])
            return ledger.append(new).added(new)


def _counted(stored: Embedding, used: Embedding, texts: Iterable[str]) -> Embedding:
    return replace(stored.after(texts), name=used.name, chosen=used.chosen)


def _read(
    engine: Engine,
    episodes: list[Episode],
    tails: dict[str, list[Episode]],
    settings: Settings,
    embedding: Embedding,
    extract: bool,
) -> tuple[Reading, list[Vector]]:
    catalogue, embedder = engine.shared().catalogue, engine.embedders.of(embedding)
    turns = []
    for episode in episodes:
        if episode.from_person:
            turns.append(turn(episode, tails[episode.session_id], settings))
        tails[episode.session_id].append(episode)
    texts = {episode.id: passage(episode) for episode in episodes}
    # The embedder releases the interpreter's lock, so it runs beside the extractors.
    with ThreadPoolExecutor(1) as pool:
        early = pool.submit(embed_passages, embedder, texts)
        reading = read_turns(turns, engine.extractors if extract else (), catalogue, settings)
        cut = {key: episode for key, episode in reading.episodes.items() if passage(episode) != texts[key]}
        late = {key: passage(episode) for key, episode in cut.items() if not episode.erased}
        vectors = embed_passages(embedder, late | passages(reading.claims, catalogue))
    reading.episodes = {episode.id: reading.episodes.get(episode.id, episode) for episode in episodes}
    return reading, vectors + [vector for vector in early.result() if vector.id not in cut]


def _embedding_for(engine: Engine, user_id: str, stored: Embedding, texts: list[str]) -> Embedding:
    """The user's embedding once `texts` are counted. A small memory follows a change of script at once."""
    embedding = engine.embedders.assigned(stored.after(texts))
    follows_script = engine.embedders.chosen_name is None and stored.messages <= _REEMBEDDED_AT_ONCE
    if follows_script and embedding.suited != embedding.name:
        reembed(engine, user_id, embedding.suited)
        return replace(embedding, name=embedding.suited)
    return embedding
