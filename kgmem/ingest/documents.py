"""Documents: texts that are stored as passages under a title, and replaced whole."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from itertools import groupby, pairwise

from kgmem.embed.vectors import embed_passages, passage
from kgmem.engine.core import Engine
from kgmem.engine.reembed import embedding_for
from kgmem.engine.transaction import Transaction
from kgmem.errors import InputError
from kgmem.lang import language_of
from kgmem.lang.secrets import secret_spans
from kgmem.lang.segments import packed_sentences
from kgmem.model import DOCUMENT, Document, Entry, Episode, Vector, fingerprint_of
from kgmem.store.protocol import WHOLE_SESSION
from kgmem.text import digest

_HEADING_OR_CODE = re.compile(r"^(?:```.*?(?:^```|\Z)|(#{1,6}) )", re.MULTILINE | re.DOTALL)
_CHUNKS_A_PASSAGE, _LABEL_REACH = 2, 120


def save(engine: Engine, user_id: str, title: str, text: str, at: datetime, tags: tuple[str, ...]) -> Document:
    while True:
        with engine.read(user_id) as reader:
            settings, embedding = engine.configuration(reader)
            if settings.storable(title) != title:
                raise InputError("This user's never_store forbids keys and passwords. Leave it out of the title.")
            new = _episodes(title, settings.storable(text), at, tags)
            old = reader.tail(_session(title), WHOLE_SESSION)
        if [(e.id, e.text, e.tags) for e in old] == [(e.id, e.text, e.tags) for e in new]:
            return _document(old)
        texts = {episode.id: passage(episode) for episode in new}
        embedding = embedding_for(engine, user_id, embedding, list(texts.values()))
        vectors = embed_passages(engine.embedders.of(embedding), texts)
        with engine.write(user_id) as transaction:
            current, stored = engine.configuration(transaction.records)
            if current != settings or stored.name not in (None, embedding.name):
                continue
            _delete(transaction, title, kept=texts)
            transaction.put([replace(episode, recorded_at=transaction.now) for episode in new])
            transaction.put([*vectors, stored.after(texts.values()).using(embedding).entry()])
        return _document(new)


def remove(engine: Engine, user_id: str, title: str) -> bool:
    with engine.write(user_id) as transaction:
        if found := _delete(transaction, title):
            transaction.start_epoch()
    if found:
        engine.forget(user_id)
        engine.store.purge()
    return found


def stored(engine: Engine, user_id: str) -> list[Document]:
    with engine.read(user_id) as reader:
        passages = sorted((e for e in reader.since(Episode) if e.title), key=lambda e: (e.title, e.position))
    return [_document(list(own)) for _, own in groupby(passages, key=lambda episode: episode.title)]


def _session(title: str) -> str:
    return f"{DOCUMENT}:{digest(title)}"


def _episodes(title: str, text: str, at: datetime, tags: tuple[str, ...]) -> list[Episode]:
    return [
        Episode(
            id=f"d{digest(title, position, part)}",
            session_id=_session(title),
            position=position,
            role=DOCUMENT,
            name=title,
            text=part,
            said_at=at,
            recorded_at=at,
            tags=tags,
            fingerprint=fingerprint_of(DOCUMENT, title, part),
        )
        for position, part in enumerate(_passages(text))
    ]


def _passages(text: str) -> list[str]:
    """Cuts at Markdown headings, and a long section between sentences. Joined, they are the text again."""
    size = _CHUNKS_A_PASSAGE * language_of(text).lengths.chunk
    headings = [match.start() for match in _HEADING_OR_CODE.finditer(text) if match[1]]
    starts, follows_bare_heading = [], False
    for first, last in pairwise([0, *headings, len(text)]):
        if section := text[first:last].strip():
            starts += [first + start for start, _ in packed_sentences(text[first:last], size)][follows_bare_heading:]
            follows_bare_heading = section.startswith("#") and "\n" not in section
    # Half a key, or a password without its label, would no longer be known for one.
    secrets = list(secret_spans(text))
    cuts = [cut for cut in starts[1:] if not any(start - _LABEL_REACH < cut < end for start, end in secrets)]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _delete(transaction: Transaction, title: str, kept: Iterable[str] = ()) -> bool:
    """Deletes the document's passages, with the pins and feedback on them. Returns whether it had any."""
    ids = {episode.id for episode in transaction.records.tail(_session(title), WHOLE_SESSION)}.difference(kept)
    if ids:
        transaction.delete(Episode, ids)
        transaction.delete(Vector, ids)
        transaction.delete(Entry, [e.id for e in transaction.records.since(Entry) if not ids.isdisjoint(e.cites)])
    return bool(ids)


def _document(passages: list[Episode]) -> Document:
    first, text = passages[0], "".join(episode.text for episode in passages)
    ids = tuple(episode.id for episode in passages)
    return Document(title=first.speaker, text=text, at=first.said_at, tags=first.tags, passages=ids)
