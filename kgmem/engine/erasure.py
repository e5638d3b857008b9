"""Erasure: removes claims and words, folds again, and drops all that was derived from them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kgmem.engine import erasure_scope
from kgmem.engine.core import Engine
from kgmem.engine.echoes import Quotes, quoting
from kgmem.engine.erasure_scope import Scope
from kgmem.engine.ledger import COPIES, Ledger, RollBackError
from kgmem.engine.queries import oldest_first
from kgmem.engine.redaction import Redaction, marker
from kgmem.engine.reextract import reextract
from kgmem.errors import ExtractionError, ModelError
from kgmem.model import Claim, Entry, Episode, Erased, Fact, Semantic, Vector
from kgmem.store.protocol import Reader
from kgmem.time.instants import now

# These hold kgmem's own words and the host's settings, never what a user said.
_BOOKKEEPING = ("settings", "embedder", "filing", "removed", "policy", "copy", "consolidated", "pin")
_OWN_FIELDS = ("at", "outcome", "useful", "useless")
_OWN_BLOCKS = ("human", "persona")
_NOTES = {
    "alias": "alias: {mention}",
    "block": "block: {name}",
    "checkpoint": "checkpoint: {task}",
    "feedback": "feedback: {query}",
    "pin": "pin: {id}",
}


def erase(
    engine: Engine, user_id: str, *, message_id: str | None, fact_id: str | None, matching: str | None, dry_run: bool
) -> Erased:
    # A dry run does the same work and rolls it back, so that it cannot differ from the real thing.
    with suppress(RollBackError), engine.write(user_id) as ledger:
        episodes = {episode.id: episode for episode in ledger.records.since(Episode)}
        claims = ledger.records.since(Claim)
        if message_id is not None:
            scope = erasure_scope.of_message(episodes, message_id)
        elif fact_id is not None:
            scope = erasure_scope.of_fact(episodes, claims, ledger.catalogue, ledger.records, fact_id)
        else:
            scope = erasure_scope.of_text(episodes, claims, ledger.catalogue, matching or "")
        erased, unsettled = _apply(ledger, scope, episodes, claims)
        # The first revision means a user who had no records, and should not gain any.
        if dry_run or ledger.records.head.revision == 1:
            raise RollBackError
    if not dry_run:
        engine.forget(user_id)
        # Even when nothing matched: this may be the retry of an erasure that could not finish.
        engine.store.purge()
        if unsettled:
            _read_again(engine, user_id, unsettled)
    return erased


def _read_again(engine: Engine, user_id: str, ids: set[str]) -> None:
    try:
        reextract(engine, user_id, only=ids)
    except (ExtractionError, ModelError) as error:
        with engine.read(user_id) as reader:
            pending = tuple(sorted(episode.id for episode in reader.get(Episode, ids) if episode.pending))
        raise ExtractionError(
            f"The erasure is complete, but {len(pending)} messages that it changed await `kgmem reextract`. {error}",
            pending=pending,
        ) from error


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


def _apply(ledger: Ledger, scope: Scope, episodes: dict[str, Episode], claims: list[Claim]) -> tuple[Erased, set[str]]:
    """Returns what went, and the messages that need a new reading or a new vector."""
    cuts = {key: Redaction.of(episodes[key].text, spans) for key, spans in scope.sentences.items()}
    cuts = {key: cut for key, cut in cuts.items() if cut.cuts and key not in scope.messages}
    rewritten = {key: marker(episodes[key]) for key in scope.messages}
    rewritten |= {key: cut.applied_to(episodes[key]) for key, cut in cuts.items()}
    touched = set(rewritten)

    facts = ledger.records.since(Fact)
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

    ledger.put([*rewritten.values(), *moved])
    ledger.delete(Claim, doomed)
    ledger.delete(Vector, doomed | touched)
    # Before the fold, which reads aliases.
    notes = _cut_from_entries(ledger, scope.quotes)
    refolded = ledger.refold_all()
    stale = touched | refolded.before.keys()
    nodes = _drop_nodes(ledger, stale, scope.quotes)
    gone = {key for key in touched if rewritten[key].erased}
    erased_ids = touched | nodes | doomed | (refolded.before.keys() - refolded.after.keys())
    citing = [entry for entry in ledger.records.since(Entry) if not erased_ids.isdisjoint(entry.cites)]
    ledger.delete(Entry, [entry.id for entry in citing])
    ledger.start_epoch()
    erased = Erased(
        messages=tuple(sorted(key for key in gone if not episodes[key].erased)),
        redacted=tuple(sorted(touched - gone)),
        facts=_as_read([fact for fact in facts if doomed.issuperset(fact.claims)]),
        semantic=tuple(sorted(nodes)),
        notes=_described(notes + citing),
        copies=_copies(ledger.records),
    )
    return erased, (dependent | touched) - gone


def _drop_nodes(ledger: Ledger, stale: set[str], quotes: Quotes) -> set[str]:
    nodes = {
        node.id
        for node in ledger.records.since(Semantic)
        if not stale.isdisjoint(node.sources + node.facts) or quotes(node.text)
    }
    ledger.delete(Semantic, nodes)
    ledger.delete(Vector, nodes)
    return nodes


def _cut_from_entries(ledger: Ledger, quotes: Quotes) -> list[Entry]:
    """Returns the entries that went, or that lost sentences."""
    reached = []
    for entry in ledger.records.since(Entry):
        if entry.kind in _BOOKKEEPING:
            continue
        text = entry.value.get("text")
        others = _words([value for key, value in entry.value.items() if key != "text" and key not in _OWN_FIELDS])
        if any(quotes(word) for word in others if not (entry.kind == "block" and word in _OWN_BLOCKS)):
            left = ""
        elif isinstance(text, str) and (spans := quoting(text, quotes)):
            left = Redaction.of(text, spans).text
        else:
            continue
        reached.append(entry)
        if left:
            ledger.put([replace(entry, value={**entry.value, "text": left})])
        else:
            ledger.delete(Entry, [entry.id])
    return reached


def _words(value: Any) -> Iterator[str]:
    """Every string, number and key in a JSON value."""
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _words(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _described(entries: Iterable[Entry]) -> tuple[str, ...]:
    notes = {entry.id: entry for entry in entries if entry.kind in _NOTES}.values()
    return tuple(sorted(_NOTES[entry.kind].format_map(entry.value) for entry in notes))


def _as_read(facts: list[Fact]) -> tuple[Fact, ...]:
    moment = now()
    return tuple(sorted((fact.read_at(moment) for fact in facts), key=oldest_first))


def _copies(reader: Reader) -> tuple[str, ...]:
    return tuple(f"{e.value['where']} (remove it with: {e.value['remove']})" for e in reader.entries(COPIES))
