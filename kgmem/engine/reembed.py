"""Changes a user's embedder. The old vectors serve until all the new ones replace them in one write."""

from dataclasses import replace

from kgmem.catalogue import Catalogue
from kgmem.embed.loading import load_embedder
from kgmem.embed.protocol import Embedder
from kgmem.embed.vectors import claim_passages, embed_passages, passage
from kgmem.engine.core import Engine
from kgmem.engine.embedders import EmbedderState
from kgmem.model import Claim, Episode, Semantic, Vector
from kgmem.store.protocol import NO_HEAD, Reader

# A larger memory whose language changes is left to consolidation, so that `add` stays quick.
_REEMBEDDED_AT_ONCE = 200


def reembed(engine: Engine, user_id: str, embedder: str | Embedder, *, chosen: bool = False) -> int:
    """Embeds all the user's records again, and returns their number. `chosen` turns off switching by language."""
    model = load_embedder(embedder) if isinstance(embedder, str) else embedder
    catalogue = engine.shared().catalogue
    done: dict[tuple[str, str], Vector] = {}
    with engine.read(user_id) as reader:
        if reader.head == NO_HEAD:
            return 0
        texts = stored_passages(reader, catalogue)
    while True:
        missing = {key: text for key, text in texts.items() if (key, text) not in done}
        done |= {(vector.id, missing[vector.id]): vector for vector in embed_passages(model, missing)}
        with engine.write(user_id) as transaction:
            # If a text was added or changed meanwhile, loop to embed it too.
            texts = stored_passages(transaction.records, catalogue)
            if all(item in done for item in texts.items()):
                embedding = replace(engine.configuration(transaction.records).embedding, name=model.name, chosen=chosen)
                transaction.delete(Vector, [v.id for v in transaction.records.since(Vector) if v.id not in texts])
                transaction.put([*(done[item] for item in texts.items()), embedding.entry()])
                transaction.start_epoch()
                return len(texts)


def embedding_for(engine: Engine, user_id: str, stored: EmbedderState, texts: list[str]) -> EmbedderState:
    """The user's `EmbedderState` with `texts` counted. A small memory that changes embedder is re-embedded now."""
    embedding = engine.embedders.assigned(stored.after(texts))
    follows_language = engine.embedders.chosen_name is None and stored.messages <= _REEMBEDDED_AT_ONCE
    if follows_language and embedding.suited != embedding.name:
        reembed(engine, user_id, embedding.suited)
        return replace(embedding, name=embedding.suited)
    return embedding


def follow_language(engine: Engine, user_id: str) -> int:
    """Changes to the default embedder that suits the user's languages, unless one was chosen."""
    with engine.read(user_id) as reader:
        embedding = engine.configuration(reader).embedding
    if engine.embedders.chosen_name or embedding.name in (None, embedding.suited):
        return 0
    return reembed(engine, user_id, embedding.suited)


def stored_passages(reader: Reader, catalogue: Catalogue) -> dict[str, str]:
    """The text of every record that should have a vector."""
    return (
        {episode.id: passage(episode) for episode in reader.since(Episode) if not episode.erased}
        | claim_passages(reader.since(Claim), catalogue)
        | {node.id: node.text for node in reader.since(Semantic)}
    )
