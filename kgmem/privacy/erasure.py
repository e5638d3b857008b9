"""Erasure: removes claims and words, folds again, and drops all that was derived from them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kgmem.embed.vectors import embed_passages, passage
from kgmem.engine.core import Engine
from kgmem.engine.transaction import RollBackError, Transaction
from kgmem.entries import COPY, LINK, kind_of
from kgmem.errors import ExtractionError, ModelError
from kgmem.facts import folding
from kgmem.facts.amending import stored_fact
from kgmem.facts.versions import oldest_first
from kgmem.lang.segments import Span
from kgmem.model import Claim, Entry, Episode, Erased, Fact, Semantic, Vector
from kgmem.privacy.log import Log
from kgmem.privacy.redaction import Redaction, marker
from kgmem.privacy.restatements import Quotes, quoting
from kgmem.privacy.scope import Scope, of_fact, of_message, of_text
from kgmem.privacy.survivors import relink, sifted
from kgmem.store.protocol import Reader
from kgmem.time.instants import now


def erase(
    engine: Engine,
    user_id: str,
    *,
    message_id: str | None,
    fact_id: str | None,
    matching: str | None,
    whole_words: bool,
    dry_run: bool,
) -> Erased:
    # A dry run does the same work and rolls it back, so that it cannot differ from the real thing.
    with suppress(RollBackError), engine.write(user_id) as transaction:
        log = Log(transaction.records, transaction.catalogue)
        if message_id is not None:
            scope = of_message(log, message_id)
        elif fact_id is not None:
            scope = of_fact(log, stored_fact(transaction.records, fact_id))
        else:
            scope = of_text(log, matching or "", whole_words=whole_words)
        erased = _apply(transaction, scope, log)
        # Revision 1 means that the user had no records, and an erasure should not create any.
        if dry_run or transaction.records.head.revision == 1:
            raise RollBackError
    if not dry_run:
        engine.forget(user_id)
        # Even when nothing matched: this may be the retry of an erasure that could not finish.
        engine.store.purge()
        if erased.redacted:
            _embed(engine, user_id, erased.redacted, {key for key in erased.redacted if log.episodes[key].pending})
    return erased


def erase_user(engine: Engine, user_id: str, *, dry_run: bool) -> Erased:
    with engine.read(user_id) as reader:
        reader.overlook_damage()
        whole = _whole(reader.since(Episode))
        erased = Erased(
            messages=tuple(whole),
            spans=whole,
            facts=_as_read(reader.since(Fact)),
            semantic=tuple(sorted(node.id for node in reader.since(Semantic))),
            notes=_described(reader.since(Entry)),
            copies=_copies(reader),
        )
    if not dry_run:
        engine.store.delete_user(user_id)
        engine.forget(user_id)
        engine.store.purge()
    return erased


def _apply(transaction: Transaction, scope: Scope, log: Log) -> Erased:
    episodes, facts = log.episodes, transaction.records.since(Fact)
    cuts = {key: Redaction.of(episodes[key].text, spans) for key, spans in scope.sentences.items()}
    cuts = {key: cut for key, cut in cuts.items() if cut.cuts and key not in scope.messages}
    rewritten = {key: marker(episodes[key]) for key in scope.messages}
    # Pending until its new vector is stored, in case the process dies before then.
    rewritten |= {key: cut.applied_to(replace(episodes[key], pending=True)) for key, cut in cuts.items()}
    touched = set(rewritten)
    doomed, changed = sifted(log, scope, cuts, rewritten)
    for episode in (episodes | rewritten).values():
        if (tags := tuple(tag for tag in episode.tags if not scope.quotes(tag))) != episode.tags:
            rewritten[episode.id] = replace(episode, tags=tags)

    transaction.put([*rewritten.values(), *changed])
    transaction.delete(Claim, doomed)
    transaction.delete(Vector, doomed | touched)
    # Before the fold, which reads links and aliases.
    relink(transaction, log, doomed)
    notes = _cut_from_entries(transaction, scope.quotes) + _drop_citing(transaction, doomed | touched)
    refolded = folding.refold_all(transaction)
    nodes = _drop_nodes(transaction, touched | refolded.before.keys(), scope.quotes)
    notes += _drop_citing(transaction, nodes | (refolded.before.keys() - refolded.after.keys()))
    transaction.start_epoch()
    whole = _whole(episodes[key] for key in touched if rewritten[key].erased)
    redacted = sorted(key for key in touched if not rewritten[key].erased)
    return Erased(
        messages=tuple(whole),
        redacted=tuple(redacted),
        spans=whole | {key: cuts[key].cuts for key in redacted},
        facts=_as_read([fact for fact in facts if doomed.issuperset(fact.claims)]),
        semantic=tuple(sorted(nodes)),
        notes=_described(notes),
        copies=_copies(transaction.records),
    )


def _embed(engine: Engine, user_id: str, cut: tuple[str, ...], unread: set[str]) -> None:
    """Gives the cut messages their new vectors. Those that were `unread` stay pending."""
    while True:
        with engine.read(user_id) as reader:
            epoch, embedding = reader.head.epoch, engine.configuration(reader).embedding
            texts = {episode.id: passage(episode) for episode in reader.get(Episode, cut) if not episode.erased}
        try:
            vectors = embed_passages(engine.embedders.of(embedding), texts) if texts else []
        except ModelError as error:
            raise ExtractionError(
                f"The erasure is complete, but {len(texts)} messages that it changed await `kgmem reextract`. {error}",
                pending=tuple(sorted(texts)),
            ) from error
        with engine.write(user_id) as transaction:
            # Another erasure or a new embedder starts an epoch.
            if not texts or transaction.records.head.epoch == epoch:
                present = transaction.records.get(Episode, texts)
                ids = {episode.id for episode in present}
                transaction.put(replace(episode, pending=False) for episode in present if episode.id not in unread)
                transaction.put(vector for vector in vectors if vector.id in ids)
                return


def _whole(episodes: Iterable[Episode]) -> dict[str, tuple[Span, ...]]:
    return {e.id: ((0, len(e.text)),) for e in sorted(episodes, key=lambda e: e.id) if not e.erased}


def _drop_citing(transaction: Transaction, ids: set[str]) -> list[Entry]:
    citing = [entry for entry in transaction.records.since(Entry) if not ids.isdisjoint(entry.cites)]
    transaction.delete(Entry, [entry.id for entry in citing])
    return citing


def _drop_nodes(transaction: Transaction, stale: set[str], quotes: Quotes) -> set[str]:
    nodes = {
        node.id
        for node in transaction.records.since(Semantic)
        if not stale.isdisjoint(node.sources + node.facts) or quotes(node.text)
    }
    transaction.delete(Semantic, nodes)
    transaction.delete(Vector, nodes)
    return nodes


def _cut_from_entries(transaction: Transaction, quotes: Quotes) -> list[Entry]:
    """Deletes or redacts the entries whose text `quotes` matches, and returns them as they were."""
    reached = []
    # A link has only the words of the claims that it cites, and `relink` has seen to it.
    for entry in (entry for entry in transaction.records.since(Entry) if not LINK.owns(entry.id)):
        kind = kind_of(entry)
        text, words = entry.value.get(kind.prose or ""), _words([entry.value.get(name) for name in kind.quoted])
        if any(quotes(word) for word in words if word not in kind.own_words):
            left = ""
        elif text and (spans := quoting(text, quotes)):
            left = Redaction.of(text, spans).text
        else:
            continue
        reached.append(entry)
        if left:
            transaction.put([replace(entry, value={**entry.value, str(kind.prose): left})])
        else:
            transaction.delete(Entry, [entry.id])
    return reached


def _words(value: Any) -> Iterator[str]:
    """Every string, number and key in a JSON value."""
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _words(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _described(entries: Iterable[Entry]) -> tuple[str, ...]:
    labels = {entry.id: (entry, label) for entry in entries if (label := kind_of(entry).label)}
    return tuple(sorted(f"{entry.kind}: {entry.value[label]}" for entry, label in labels.values()))


def _as_read(facts: list[Fact]) -> tuple[Fact, ...]:
    moment = now()
    return tuple(sorted((fact.read_at(moment) for fact in facts), key=oldest_first))


def _copies(reader: Reader) -> tuple[str, ...]:
    return tuple(f"{e.value['where']} (remove it with: {e.value['remove']})" for e in reader.entries(COPY.id()))
