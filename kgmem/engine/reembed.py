"""Changes a user's embedder. The old vectors serve until all the new ones replace them in one write."""

from dataclasses import replace

from kgmem.catalogue import Catalogue
from kgmem.embed.loading import load_embedder
from kgmem.embed.protocol import Embedder
from kgmem.embed.vectors import embed_passages, passage
from kgmem.engine.core import Engine
from kgmem.engine.reading import passages
from kgmem.model import Claim, Episode, Semantic, Vector
from kgmem.store.protocol import NO_HEAD, Reader


def reembed(engine: Engine, user_id: str, embedder: str | Embedder, *, chosen: bool = False) -> int:
    """Embeds all the user's records again, and returns their number. `chosen` stops it following the language."""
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
        with engine.write(user_id) as ledger:
            # Whatever was written or erased meanwhile sends it round again.
            texts = stored_passages(ledger.records, catalogue)
            if all(item in done for item in texts.items()):
                embedding = replace(engine.profile(ledger.records)[1], name=model.name, chosen=chosen)
                ledger.delete(Vector, [v.id for v in ledger.records.since(Vector) if v.id not in texts])
                ledger.put([*(done[item] for item in texts.items()), embedding.entry()])
                ledger.start_epoch()
                return len(texts)


def follow_language(engine: Engine, user_id: str) -> int:
    """Changes to the default embedder that suits the user's languages, unless one was chosen."""
    with engine.read(user_id) as reader:
        embedding = engine.profile(reader)[1]
    if engine.embedders.chosen_name or embedding.name in (None, embedding.suited):
        return 0
    return reembed(engine, user_id, embedding.suited)


def stored_passages(reader: Reader, catalogue: Catalogue) -> dict[str, str]:
    """The text of every record that should have a vector."""
    return (
        {episode.id: passage(episode) for episode in reader.since(Episode) if not episode.erased}
        | passages(reader.since(Claim), catalogue)
        | {node.id: node.text for node in reader.since(Semantic)}
    )
