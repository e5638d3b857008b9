"""Checks that what is derived in a store matches its log, and rebuilds it."""

from dataclasses import dataclass

from kgmem.embed.vectors import embed_passages
from kgmem.engine.core import Engine
from kgmem.engine.reembed import stored_passages
from kgmem.facts import folding
from kgmem.facts.name_cache import aliases_in, links_in
from kgmem.model import Claim, Episode, Fact, Vector
from kgmem.resolve.fold import resolve_log
from kgmem.store.protocol import NO_HEAD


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

    @property
    def sound(self) -> bool:
        return not (self.wrong_facts or self.missing_vectors)


def check(engine: Engine, user_id: str) -> Health:
    catalogue = engine.shared().catalogue
    with engine.read(user_id) as reader:
        episodes = [episode for episode in reader.since(Episode) if not episode.erased]
        stored = {fact.id: fact for fact in reader.since(Fact)}
        claims, aliases, links = reader.since(Claim), aliases_in(reader), links_in(reader)
        missing = stored_passages(reader, catalogue).keys() - {vector.id for vector in reader.since(Vector)}
        embedding = engine.configuration(reader).embedding
    folded = {fact.id: fact for fact in resolve_log(claims, catalogue, aliases, links)}
    return Health(
        messages=len(episodes),
        facts=len(stored),
        embedder=embedding.name,
        languages=tuple(sorted(name for name, count in embedding.languages.items() if count)),
        wrong_facts=sum(stored.get(key) != folded.get(key) for key in stored.keys() | folded.keys()),
        missing_vectors=len(missing),
        pending=sum(episode.pending for episode in episodes),
    )


def repair(engine: Engine, user_id: str) -> None:
    """Folds the log again and embeds whatever lacks a vector. It changes nothing in a sound memory."""
    catalogue = engine.shared().catalogue
    with engine.read(user_id) as reader:
        head, embedding = reader.head, engine.configuration(reader).embedding
        embedded = {vector.id for vector in reader.since(Vector)}
        texts = {k: text for k, text in stored_passages(reader, catalogue).items() if k not in embedded}
    if head == NO_HEAD:
        return
    vectors = embed_passages(engine.embedders.of(embedding), texts) if texts else []
    with engine.write(user_id) as transaction:
        if transaction.records.head.epoch == head.epoch:
            transaction.put(vectors)
            folding.refold_all(transaction)
