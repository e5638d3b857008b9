"""The write path: messages and direct statements into the log."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from kgmem.catalogue import Catalogue
from kgmem.embed.vectors import embed_passages, passage
from kgmem.engine.barring import restored, screened
from kgmem.engine.conflicts import answers_in
from kgmem.engine.core import Engine
from kgmem.engine.embedders import Embedding
from kgmem.engine.ledger import Ledger, RollBackError
from kgmem.engine.messages import Message
from kgmem.engine.reading import Reading, claim_of, passages, read_turns, turn
from kgmem.engine.reembed import reembed
from kgmem.engine.replay import admit
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.extract.protocol import Extractor
from kgmem.model import Added, Claim, Episode, Statement, Vector

# A larger memory whose language changes is left to consolidation, so that `add` stays quick.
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
        reading, vectors = _read(engine, user_id, messages, episodes, tails, settings, embedding, extract)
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


def add_statements(
    engine: Engine, user_id: str, statements: list[Statement], said_at: datetime, *, must_end: bool = False
) -> Added:
    """Stores claims that come from no message. With `must_end`, only if they end a fact."""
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
        with suppress(RollBackError), engine.write(user_id) as ledger:
            known = {claim.id for claim in ledger.records.get(Claim, [claim.id for claim in claims])}
            new = [replace(claim, recorded_at=ledger.now) for claim in claims if claim.id not in known]
            if new and texts:
                stored = engine.profile(ledger.records)[1]
                if stored.name not in (None, embedding.name):
                    continue
                ledger.put([*vectors, _counted(stored, embedding, texts.values()).entry()])
            added = ledger.append(new).added(new)
            if must_end and not added.superseded:
                raise RollBackError
            return added
        return Added()


def _counted(stored: Embedding, used: Embedding, texts: Iterable[str]) -> Embedding:
    return replace(stored.after(texts), name=used.name, chosen=used.chosen)


def _read(
    engine: Engine,
    user_id: str,
    messages: list[Message],
    episodes: list[Episode],
    tails: dict[str, list[Episode]],
    settings: Settings,
    embedding: Embedding,
    extract: bool,
) -> tuple[Reading, list[Vector]]:
    catalogue, embedder = engine.shared().catalogue, engine.embedders.of(embedding)
    extractors, turns = engine.extractors if extract else (), []
    for episode in episodes:
        if episode.from_person:
            turns.append(turn(episode, tails[episode.session_id], settings))
        tails[episode.session_id].append(episode)
    texts = {episode.id: passage(episode) for episode in episodes}
    # The embedder releases the interpreter's lock, so it runs beside the extractors.
    with ThreadPoolExecutor(1) as pool:
        early = pool.submit(embed_passages, embedder, texts)
        reading = read_turns(
            turns, extractors, catalogue, settings, answers_in(engine, user_id, turns if extract else ())
        )
        reading.episodes = {episode.id: reading.episodes.get(episode.id, episode) for episode in episodes}
        if settings.never_store:
            _screen_replies(reading, messages, tails, extractors, catalogue, settings)
        cut = {key: episode for key, episode in reading.episodes.items() if passage(episode) != texts[key]}
        late = {key: passage(episode) for key, episode in cut.items() if not episode.erased}
        vectors = embed_passages(embedder, late | passages(reading.claims, catalogue))
    return reading, vectors + [vector for vector in early.result() if vector.id not in cut]


def _screen_replies(
    reading: Reading,
    messages: list[Message],
    sessions: dict[str, list[Episode]],
    extractors: Sequence[Extractor],
    catalogue: Catalogue,
    settings: Settings,
) -> None:
    """Cuts the echoes of what was barred, from this call's messages or from those that it sends again."""
    replies = [episode for episode in reading.episodes.values() if not episode.from_person]
    turns = [
        turn(whole, [e for e in sessions[session] if e.position < whole.position], settings)
        for session in {reply.session_id for reply in replies}
        for whole in restored(messages, sessions[session])
    ]
    again = read_turns(turns, extractors, catalogue, settings, {})
    read, barred = {key for key, e in again.episodes.items() if e.extractors or e.erased}, reading.barred + again.barred
    for reply in replies:
        reading.episodes[reply.id] = screened(reply, sessions[reply.session_id], barred, read)


def _embedding_for(engine: Engine, user_id: str, stored: Embedding, texts: list[str]) -> Embedding:
    """The user's embedding once `texts` are counted. A small memory follows a change of language at once."""
    embedding = engine.embedders.assigned(stored.after(texts))
    follows_language = engine.embedders.chosen_name is None and stored.messages <= _REEMBEDDED_AT_ONCE
    if follows_language and embedding.suited != embedding.name:
        reembed(engine, user_id, embedding.suited)
        return replace(embedding, name=embedding.suited)
    return embedding
