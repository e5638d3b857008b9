"""The write path of `Memory.add`: run the models, then save their work in one transaction."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from kgmem.catalogue import Catalogue
from kgmem.embed.vectors import claim_passages, embed_passages, passage
from kgmem.engine import paging
from kgmem.engine.core import Engine
from kgmem.engine.embedders import EmbedderState
from kgmem.engine.reembed import embedding_for
from kgmem.engine.settings import SECRETS, Settings
from kgmem.engine.transaction import Transaction
from kgmem.extract.protocol import Extractor
from kgmem.facts import folding
from kgmem.facts.conflicts import answers_in
from kgmem.ingest.deduplication import admit, restored
from kgmem.ingest.extraction import Extraction, extract_turns, turn
from kgmem.ingest.messages import Message
from kgmem.model import Added, Episode, Vector
from kgmem.privacy.never_store import screened


def add_messages(engine: Engine, user_id: str, messages: list[Message], *, extract: bool) -> Added:
    """Stores all the new messages with their claims and facts, or nothing."""
    while True:
        with engine.read(user_id) as reader:
            head = reader.head
            settings, stored = engine.configuration(reader)
            episodes, tails = admit(messages, reader)
        if not episodes:
            return Added()
        episodes = [replace(episode, text=settings.storable(episode.text)) for episode in episodes]
        embedding = embedding_for(engine, user_id, stored, [episode.text for episode in episodes])
        extraction, vectors = _extract_and_embed(
            engine, user_id, messages, episodes, tails, settings, embedding, extract
        )
        extraction.match(engine, user_id, vectors, engine.embedders.of(embedding))
        with engine.write(user_id) as transaction:
            latest = transaction.records.head
            if (latest.epoch, latest.revision - 1) != head:
                # Another write came while the models ran. Start again if it changed their input.
                episodes, _ = admit(messages, transaction.records)
                current, stored = engine.configuration(transaction.records)
                if (
                    head.epoch not in ("", latest.epoch)
                    or current != settings
                    or stored.name not in (None, embedding.name)
                    or any(episode.id not in extraction.episodes for episode in episodes)
                ):
                    continue
            if not episodes:
                return Added()
            transaction.put([stored.after(episode.text for episode in episodes).using(embedding).entry()])
            added = _save(transaction, {episode.id: episode.position for episode in episodes}, extraction, vectors)
        paging.pack_after_adding(engine, user_id, added.episodes)
        extraction.raise_failure()
        return added


def _save(transaction: Transaction, places: dict[str, int], extraction: Extraction, vectors: list[Vector]) -> Added:
    episodes = [
        replace(extraction.episodes[key], position=at, recorded_at=transaction.now) for key, at in places.items()
    ]
    claims = [
        replace(claim, position=places[claim.episode_id], recorded_at=transaction.now)
        for claim in extraction.claims
        if claim.episode_id in places
    ]
    owners = places.keys() | {claim.id for claim in claims}
    transaction.insert([*episodes, *(vector for vector in vectors if vector.id in owners)])
    return replace(
        folding.append(transaction, claims, extraction.decisions).added(claims),
        episodes=tuple(episode.id for episode in episodes if not episode.erased),
        pending=tuple(episode.id for episode in episodes if episode.pending),
    )


def _extract_and_embed(
    engine: Engine,
    user_id: str,
    messages: list[Message],
    episodes: list[Episode],
    tails: dict[str, list[Episode]],
    settings: Settings,
    embedding: EmbedderState,
    extract: bool,
) -> tuple[Extraction, list[Vector]]:
    catalogue, embedder = engine.shared().catalogue, engine.embedders.of(embedding)
    extractors, turns = engine.extractors if extract else (), []
    for episode in episodes:
        if episode.from_person:
            turns.append(turn(episode, tails[episode.session_id], settings))
        tails[episode.session_id].append(episode)
    texts = {episode.id: passage(episode) for episode in episodes}
    # The embedder releases the GIL, so it runs in parallel with the extractors.
    with ThreadPoolExecutor(1) as pool:
        early = pool.submit(embed_passages, embedder, texts)
        extraction = extract_turns(
            turns, extractors, catalogue, settings, answers_in(engine, user_id, turns if extract else ())
        )
        extraction.episodes = {episode.id: extraction.episodes.get(episode.id, episode) for episode in episodes}
        if set(settings.never_store) - {SECRETS}:
            _screen_replies(extraction, messages, tails, extractors, catalogue, settings)
        cut = {key: episode for key, episode in extraction.episodes.items() if passage(episode) != texts[key]}
        late = {key: passage(episode) for key, episode in cut.items() if not episode.erased}
        vectors = embed_passages(embedder, late | claim_passages(extraction.claims, catalogue))
    return extraction, vectors + [vector for vector in early.result() if vector.id not in cut]


def _screen_replies(
    extraction: Extraction,
    messages: list[Message],
    sessions: dict[str, list[Episode]],
    extractors: Sequence[Extractor],
    catalogue: Catalogue,
    settings: Settings,
) -> None:
    """Cuts from the new replies any restatement of a claim that `never_store` forbids. Changes `extraction`.

    Stored messages that were cut and are now sent again whole are extracted again, to learn their forbidden words.
    """
    replies = [episode for episode in extraction.episodes.values() if not episode.from_person]
    turns = [
        turn(whole, [e for e in sessions[session] if e.position < whole.position], settings)
        for session in {reply.session_id for reply in replies}
        for whole in restored(messages, sessions[session])
    ]
    again = extract_turns(turns, extractors, catalogue, settings, {})
    read, forbidden = (
        {key for key, e in again.episodes.items() if e.extractors or e.erased},
        extraction.forbidden + again.forbidden,
    )
    for reply in replies:
        extraction.episodes[reply.id] = screened(reply, sessions[reply.session_id], forbidden, read)
