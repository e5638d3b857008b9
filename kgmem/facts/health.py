"""Checks that a store's records can be read and that what is derived matches the log, and repairs both."""

from dataclasses import dataclass, replace

from kgmem.catalogue import Catalogue
from kgmem.embed.vectors import embed_passages
from kgmem.engine import pages, paging
from kgmem.engine.core import Engine
from kgmem.engine.embedders import EmbedderState
from kgmem.engine.reembed import stored_passages
from kgmem.engine.transaction import Transaction
from kgmem.entries import SET_ASIDE
from kgmem.facts import folding
from kgmem.facts.name_cache import aliases_in, links_in
from kgmem.limits import checked_id
from kgmem.model import Claim, Entry, Episode, Fact, Semantic, Vector
from kgmem.resolve.fold import resolve_log
from kgmem.store.codec import KINDS
from kgmem.store.protocol import NO_HEAD, SHARED, Damaged, Reader
from kgmem.text import digest, storable


@dataclass(frozen=True, slots=True, kw_only=True)
class Health:
    """The state of one user's memory."""

    messages: int
    facts: int
    embedder: str | None
    languages: tuple[str, ...] = ()
    """Those of the messages, besides the default."""
    wrong_facts: int
    """Stored versions that differ from the fold of the claims, or that it lacks or has in addition."""
    missing_vectors: int
    pending: int
    """Messages that await extraction. They are searchable meanwhile."""
    damaged: tuple[str, ...] = ()
    """The records that cannot be read: "episode 'm1'"."""
    set_aside: tuple[str, ...] = ()
    """The damaged messages, claims and entries that a repair took out of use. Exports have what is left of them."""

    @property
    def sound(self) -> bool:
        return not (self.wrong_facts or self.missing_vectors or self.damaged)


def check(engine: Engine, user_id: str) -> Health:
    shared = engine.store.snapshot(SHARED, _damage)
    # The predicates cannot be read if one of them is damaged.
    catalogue = Catalogue() if shared else engine.shared().catalogue

    def measure(reader: Reader) -> Health:
        damaged = [each.name for each in _damage(reader)] + [f"index {key!r}" for key in pages.damaged(reader)]
        episodes = [episode for episode in reader.since(Episode) if not episode.erased]
        stored = {fact.id: fact for fact in reader.since(Fact)}
        log = resolve_log(reader.since(Claim), catalogue, aliases_in(reader), links_in(reader))
        folded, embedding = {fact.id: fact for fact in log}, engine.configuration(reader).embedding
        return Health(
            messages=len(episodes),
            facts=len(stored),
            embedder=embedding.name,
            languages=tuple(sorted(name for name, count in embedding.languages.items() if count)),
            wrong_facts=sum(
                _compared(stored.get(key)) != _compared(folded.get(key)) for key in stored.keys() | folded.keys()
            ),
            missing_vectors=len(_unembedded(reader, catalogue)),
            pending=sum(episode.pending for episode in episodes),
            damaged=tuple(sorted(damaged + [f"shared {each.name}" for each in shared])),
            set_aside=tuple(sorted(entry.value["name"] for entry in reader.entries(SET_ASIDE.id()))),
        )

    return engine.snapshot(user_id, measure)


def repair(engine: Engine, user_id: str) -> None:
    """Sets damaged records aside, folds the log again, embeds what lacks a vector, and makes the pages again."""
    checked_id(user_id, "user_id")
    with engine.store.write(SHARED) as writer:
        _set_aside(Transaction(writer, Catalogue()), _damage(writer))
    with engine.write(user_id) as transaction:
        if damaged := _damage(transaction.records):
            _set_aside(transaction, damaged)
            _mend_around(engine, transaction, damaged)
        paging.delete_all(transaction)
    catalogue = engine.shared().catalogue
    head, embedding, texts = engine.snapshot(
        user_id, lambda reader: (reader.head, engine.configuration(reader).embedding, _unembedded(reader, catalogue))
    )
    if head == NO_HEAD:
        return
    vectors = embed_passages(engine.embedders.of(embedding), texts) if texts else []
    with engine.write(user_id) as transaction:
        if transaction.records.head.epoch == head.epoch:
            transaction.put(vectors)
            folding.refold_all(transaction)
    paging.pack_all(engine, user_id)


def _compared(fact: Fact | None) -> Fact | None:
    """Format 1 did not store `partial_sources`, which is no damage. A repair adds them."""
    return fact and replace(fact, partial_sources=())


def _unembedded(reader: Reader, catalogue: Catalogue) -> dict[str, str]:
    embedded = {vector.id for vector in reader.since(Vector)}
    return {key: text for key, text in stored_passages(reader, catalogue).items() if key not in embedded}


def _damage(reader: Reader) -> list[Damaged]:
    """The user's damaged records, which the reader overlooks from then on."""
    damaged = reader.overlook_damage()
    for kind in KINDS.values():
        reader.since(kind)
    return list(damaged)


def _set_aside(transaction: Transaction, damaged: list[Damaged]) -> None:
    """Takes the records out of use, and keeps what is left of those that cannot be derived again."""
    transaction.records.discard(damaged)
    messages = [episode.id for episode in transaction.records.since(Episode)]
    transaction.put(
        Entry(
            id=SET_ASIDE.id(digest(each.name, each.content)),
            value={"name": each.name, "content": storable(each.content)},
            recorded_at=transaction.now,
            # So that it goes when a message that it came from is erased.
            cites=tuple(key for key in messages if f'"{key}"' in each.content),
        )
        for each in damaged
        if each.kind in (Episode, Claim, Entry)
    )


def _mend_around(engine: Engine, transaction: Transaction, damaged: list[Damaged]) -> None:
    """Makes the other records whole without the damaged ones."""
    records, lost = transaction.records, {each.id for each in damaged if each.kind is not Vector}
    episodes = {episode.id: episode for episode in records.since(Episode)}
    # The facts of a lost message stay, as if `remember` had stated them.
    orphans = (c for c in records.since(Claim) if c.episode_id is not None and c.episode_id not in episodes)
    transaction.put(replace(claim, episode_id=None, span=(0, 0), context=()) for claim in orphans)
    # `reextract` makes a lost claim again from its message.
    said = {key for fact in records.since(Fact) if not lost.isdisjoint(fact.claims) for key in fact.sources}
    transaction.put(replace(episodes[key], pending=True, extractors=()) for key in said & episodes.keys())
    transaction.delete(Semantic, [node.id for node in records.since(Semantic) if not lost.isdisjoint(node.sources)])
    kept = stored_passages(records, transaction.catalogue)
    if kept and engine.configuration(records).embedding.name is None:
        # Nothing says any more which embedder made the vectors, so all are made again.
        texts = [episode.text for episode in episodes.values()]
        transaction.put([engine.embedders.assigned(EmbedderState().after(texts)).entry()])
        kept = {}
    transaction.delete(Vector, [vector.id for vector in records.since(Vector) if vector.id not in kept])
    folding.refold_all(transaction)
    transaction.start_epoch()
