"""Erasure: removes claims and words, folds again, and drops all that was derived from them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kgmem.engine.core import Engine
from kgmem.engine.transaction import RollBackError, Transaction
from kgmem.entries import COPY, kind_of
from kgmem.facts import folding
from kgmem.facts.versions import oldest_first
from kgmem.model import Claim, Entry, Episode, Erased, Fact, Semantic, Vector
from kgmem.privacy.redaction import Redaction, marker
from kgmem.privacy.restatements import Quotes, quoting
from kgmem.privacy.scope import Scope, of_fact, of_message, of_text
from kgmem.store.protocol import Reader
from kgmem.time.instants import now


def erase(
    engine: Engine, user_id: str, *, message_id: str | None, fact_id: str | None, matching: str | None, dry_run: bool
) -> tuple[Erased, set[str]]:
    """Erases one target. Returns what was removed, and the ids of the messages to extract again."""
    # A dry run does the same work and rolls it back, so that it cannot differ from the real thing.
    with suppress(RollBackError), engine.write(user_id) as transaction:
        episodes = {episode.id: episode for episode in transaction.records.since(Episode)}
        claims = transaction.records.since(Claim)
        if message_id is not None:
            scope = of_message(episodes, message_id)
        elif fact_id is not None:
            scope = of_fact(episodes, claims, transaction.catalogue, transaction.records, fact_id)
        else:
            scope = of_text(episodes, claims, transaction.catalogue, matching or "")
        erased, unsettled = _apply(transaction, scope, episodes, claims)
        # Revision 1 means that the user had no records, and an erasure should not create any.
        if dry_run or transaction.records.head.revision == 1:
            raise RollBackError
    if not dry_run:
        engine.forget(user_id)
        # Even when nothing matched: this may be the retry of an erasure that could not finish.
        engine.store.purge()
    return erased, set() if dry_run else unsettled


def erase_user(engine: Engine, user_id: str, *, dry_run: bool) -> Erased:
    with engine.read(user_id) as reader:
        erased = Erased(
            messages=tuple(sorted(episode.id for episode in reader.since(Episode) if not episode.erased)),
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


def _apply(
    transaction: Transaction, scope: Scope, episodes: dict[str, Episode], claims: list[Claim]
) -> tuple[Erased, set[str]]:
    """Carries out the erasure. Returns what was removed, and the ids of the messages to extract or embed again."""
    cuts = {key: Redaction.of(episodes[key].text, spans) for key, spans in scope.sentences.items()}
    cuts = {key: cut for key, cut in cuts.items() if cut.cuts and key not in scope.messages}
    rewritten = {key: marker(episodes[key]) for key in scope.messages}
    rewritten |= {key: cut.applied_to(episodes[key]) for key, cut in cuts.items()}
    touched = set(rewritten)

    facts = transaction.records.since(Fact)
    endings = {(source, fact.predicate) for fact in facts for source in fact.end_sources}
    doomed, moved, dependent = set(), [], set()
    for claim in claims:
        cut = cuts.get(claim.episode_id or "")
        # A retraction that ended nothing, like a withdrawn claim, would only keep the cut sentence's words.
        counts = not claim.withdrawn_at and (claim.stance != "ended" or (claim.episode_id, claim.predicate) in endings)
        spared = scope.spares_other_facts and counts and not scope.quotes(claim.object)
        if (
            claim.id in scope.claims
            or claim.episode_id in scope.messages
            or (cut and cut.touches(claim) and not spared)
        ):
            doomed.add(claim.id)
        elif claim.episode_id and not touched.isdisjoint(claim.context):
            doomed.add(claim.id)
            dependent.add(claim.episode_id)
        elif cut:
            moved.append(cut.moved(claim))
    for key, stored in episodes.items():
        episode = rewritten.get(key, stored)
        tags = tuple(tag for tag in episode.tags if not scope.quotes(tag))
        # Pending until its new vector and claims are stored, in case the process dies before then.
        pending = not episode.erased and (episode.pending or key in dependent or key in cuts)
        if (tags, pending) != (episode.tags, episode.pending):
            rewritten[key] = replace(episode, tags=tags, pending=pending)

    transaction.put([*rewritten.values(), *moved])
    transaction.delete(Claim, doomed)
    transaction.delete(Vector, doomed | touched)
    # Before the fold, which reads aliases.
    notes = _cut_from_entries(transaction, scope.quotes)
    refolded = folding.refold_all(transaction)
    stale = touched | refolded.before.keys()
    nodes = _drop_nodes(transaction, stale, scope.quotes)
    gone = {key for key in touched if rewritten[key].erased}
    erased_ids = touched | nodes | doomed | (refolded.before.keys() - refolded.after.keys())
    citing = [entry for entry in transaction.records.since(Entry) if not erased_ids.isdisjoint(entry.cites)]
    transaction.delete(Entry, [entry.id for entry in citing])
    transaction.start_epoch()
    erased = Erased(
        messages=tuple(sorted(key for key in gone if not episodes[key].erased)),
        redacted=tuple(sorted(touched - gone)),
        facts=_as_read([fact for fact in facts if doomed.issuperset(fact.claims)]),
        semantic=tuple(sorted(nodes)),
        notes=_described(notes + citing),
        copies=_copies(transaction.records),
    )
    return erased, (dependent | touched) - gone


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
    for entry in transaction.records.since(Entry):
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
