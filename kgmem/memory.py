"""The API. Each call checks its arguments, and hands the work to the package that owns it."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from kgmem.catalogue import Cardinality, Predicate
from kgmem.embed.protocol import Embedder
from kgmem.engine.core import Engine
from kgmem.engine.embedders import Embedders, checked_embedder
from kgmem.engine.reembed import reembed
from kgmem.engine.settings import Settings
from kgmem.errors import InputError
from kgmem.exchange import archive, cypher, transfer
from kgmem.exchange.graph import fact_graph
from kgmem.extract.protocol import Extractor
from kgmem.extract.rules import SpacyExtractor
from kgmem.facts import amending, health, rulings
from kgmem.facts.conflicts import conflicts
from kgmem.facts.health import Health
from kgmem.facts.versions import versions
from kgmem.ingest import documents, reextraction
from kgmem.ingest.adding import add_messages
from kgmem.ingest.messages import Messages, messages_around, read_messages, stored_messages
from kgmem.lifecycle import agenda, checkpoints, marks, tiers
from kgmem.lifecycle.agenda import FURTHEST, Reminder
from kgmem.lifecycle.checkpoints import Checkpoint, Outcome
from kgmem.lifecycle.consolidation import Consolidated, consolidate
from kgmem.lifecycle.profile import Profile, profile_of
from kgmem.limits import (
    DOCUMENT_CHARACTERS,
    HITS,
    MESSAGE_CHARACTERS,
    checked_amount,
    checked_count,
    checked_id,
    checked_ids,
    checked_json,
    checked_key,
    checked_tags,
    checked_text,
    is_number,
)
from kgmem.llm import ChatModel
from kgmem.model import (
    KEPT_ROLES,
    Added,
    Browsed,
    Conflict,
    Context,
    Document,
    Episode,
    Erased,
    Fact,
    Hit,
    Sizes,
    Statement,
)
from kgmem.privacy import erasure
from kgmem.privacy.never_store import checked_kinds
from kgmem.prompt import building, wording
from kgmem.prompt.tokens import estimate_tokens
from kgmem.resolve.names import Alias
from kgmem.retrieve import weights
from kgmem.retrieve.feedback import Feedback, save_feedback
from kgmem.retrieve.scan import KINDS
from kgmem.retrieve.search import Searcher
from kgmem.retrieve.sources import Request, facts_in
from kgmem.retrieve.training import Trained, train
from kgmem.store import open_store
from kgmem.time.instants import WEEKDAYS, When, is_bare_date, local, read_recurrence, read_weekday, read_zone

if TYPE_CHECKING:
    import networkx


class Memory:
    """The memories of any number of users in one store. Threads may share it.

    Args:
        url: A file's path, ":memory:", or a `neo4j://` or `bolt://` URL. By default `KGMEM_URL`, else a file in
            the user's data folder.
        auth: Neo4j's user name and password, if they are not in the URL or the environment.
        extractor: One extractor or several. By default `SpacyExtractor`, which needs no LLM.
        embedder: A sentence-transformers name or folder, or an `Embedder`. By default each user's language decides.
        timezone: The IANA zone of times without an offset, for users who have none configured.
        week_start: The first day of the week, likewise.
        token_counter: Counts a text's tokens for `context`. By default a cautious estimate.
        scorer: "gnn", or "rules" for the transparent baseline.
        reranker: A cross-encoder's name, for a slower last pass over search results.
        llm: Writes summaries and reflections when consolidating. By default summaries quote sentences.
        mask_secrets: False lets keys and passwords reach extractors, facts and contexts.
        host_tags: Tags besides `system-reminder` and `memory` whose text is the host's, and not what was said.
    """

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        *,
        auth: tuple[str, str] | None = None,
        extractor: Extractor | Sequence[Extractor] | None = None,
        embedder: str | Embedder | None = None,
        timezone: str = "UTC",
        week_start: str = "monday",
        token_counter: Callable[[str], int] | None = None,
        scorer: Literal["gnn", "rules"] = "gnn",
        reranker: str | None = None,
        llm: ChatModel | None = None,
        mask_secrets: bool = True,
        host_tags: Iterable[str] = (),
    ) -> None:
        read_zone(timezone)
        read_weekday(week_start)
        if scorer not in ("gnn", "rules"):
            raise InputError(f"scorer must be 'gnn' or 'rules', not {scorer!r}.")
        if token_counter is not None and not callable(token_counter):
            raise InputError("token_counter must be a function from a text to its number of tokens.")
        self._url, self._count_tokens = url, token_counter or estimate_tokens
        extractors, embedders = _extractors(extractor), Embedders(embedder)
        defaults = Settings(
            timezone=timezone,
            week_start=week_start.lower(),
            mask_secrets=bool(mask_secrets),
            host_tags=checked_ids(host_tags, "host_tags"),
        )
        self._engine = Engine(open_store(url, auth=auth), extractors, embedders, defaults, llm)
        self._searcher = Searcher(self._engine, scorer, reranker)

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def users(self) -> list[str]:
        """The ids of the users who have a memory here."""
        return self._engine.store.users()

    def sizes(self) -> Sizes:
        """How much the store holds. The store counts it, and no memory is loaded."""
        return self._engine.store.sizes()

    # Messages

    def add(
        self,
        messages: Messages,
        *,
        user_id: str,
        session_id: str | None = None,
        at: When | None = None,
        tags: Iterable[str] | None = None,
        roles: Collection[str] = KEPT_ROLES,
        extract: bool = True,
    ) -> Added:
        """Stores dialogue and the facts in it, in one transaction. Messages that are already stored are skipped.

        Args:
            messages: A string, a message, or a list of them. A message is a dict with `role` and `content`, and
                optionally `name`, `id`, `timestamp` and `session_id`. It may also be an SDK's own object.
            session_id: The conversation, for messages that name none.
            at: When they were said, for messages without a timestamp. Now by default.
            tags: Labels that search can filter by.
            roles: The roles to keep. Add "system" or "tool" to make those searchable too.
            extract: False stores the messages at once and leaves their facts to `reextract`.

        Raises:
            ExtractionError: The messages are stored, but some still await extraction.
        """
        settings = self._engine.settings(user_id)
        kept, given = read_messages(messages, settings, session_id=session_id, at=at, tags=tags, roles=roles)
        added = add_messages(self._engine, user_id, kept, extract=extract)
        return replace(added, skipped=given - len(added.episodes))

    def messages(
        self,
        *,
        user_id: str,
        ids: Iterable[str] | None = None,
        session_id: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        until: When | None = None,
        newest_first: bool = False,
        around: str | None = None,
    ) -> list[Episode]:
        """The stored messages, oldest first. `ids=fact.sources` gives those that a fact rests on.

        Args:
            until: Only messages said up to this time. A bare date includes its whole day.
            around: A message's id. Gives its session, with that message in the middle of the `limit`.
        """
        first = checked_count(offset, "offset")
        last = None if limit is None else first + checked_count(limit, "limit")
        if around is None:
            session = None if session_id is None else checked_key(session_id, "session_id")
            found = stored_messages(self._engine, user_id, None if ids is None else checked_ids(ids, "ids"), session)
        elif ids is None and session_id is None and until is None and not newest_first:
            before = None if limit is None else limit // 2
            found = messages_around(self._engine, user_id, checked_key(around, "around"), before)
        else:
            raise InputError("around chooses the messages and their order. Give it with only limit and offset.")
        if until is not None:
            moment = self._engine.settings(user_id).moment(until, "until")
            found = [episode for episode in found if episode.said_at <= moment]
        return (found[::-1] if newest_first else found)[first:last]

    # Documents

    def add_document(
        self, title: str, text: str, *, user_id: str, at: When | None = None, tags: Iterable[str] | None = None
    ) -> Document:
        """Stores plain text or Markdown, which is searched by passage, cited by its title, and makes no facts.

        It replaces the document of that title. An agent's own note, such as a decision or a fix, is one too.
        """
        title, text = checked_id(title, "title").strip(), checked_text(text, "text", DOCUMENT_CHARACTERS)
        moment = self._engine.settings(user_id).instant(at, "at")
        return documents.save(self._engine, user_id, title, text, moment, checked_tags(tags))

    def documents(self, *, user_id: str) -> list[Document]:
        """The documents, in the order of their titles."""
        return documents.stored(self._engine, user_id)

    def remove_document(self, title: str, *, user_id: str) -> bool:
        """Erases a document. Returns whether there was one."""
        return documents.remove(self._engine, user_id, checked_id(title, "title").strip())

    # Recall

    def context(
        self,
        query: str,
        *,
        user_id: str,
        max_tokens: int = 800,
        as_of: When | None = None,
        recent: Messages = (),
        shared: Iterable[str] | None = None,
        asker: str | None = None,
        tags: Iterable[str] | None = None,
        session_id: str | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> Context:
        """The core memory and the best of what the query finds, as dated lines within a budget, or no text.

        `shared`, `asker` and the filters are those of `search`. A filter holds for every line, the core too.

        Args:
            max_tokens: The text never has more, by the memory's `token_counter` or else a cautious estimate.
            recent: The turns that the prompt already has. What they say is not said again.
        """
        query = checked_text(query, "query", MESSAGE_CHARACTERS, may_be_empty=True)
        checked_count(max_tokens, "max_tokens")
        request = Request(user_id, shared, asker, as_of, tags, session_id, since, until)
        return building.context(self._searcher, request, query, recent, max_tokens, self._count_tokens)

    def search(
        self,
        query: str,
        *,
        user_id: str,
        k: int = 10,
        kinds: Iterable[str] | None = None,
        as_of: When | None = None,
        tags: Iterable[str] | None = None,
        session_id: str | None = None,
        since: When | None = None,
        until: When | None = None,
        shared: Iterable[str] | None = None,
        asker: str | None = None,
    ) -> list[Hit]:
        """The `k` memories that bear most on the query, best first.

        Facts are those that hold at `as_of`, and also ended or future ones if the query asks about such.
        A fact passes the filters if the messages that pass say all of it, and a semantic node if all its messages pass.

        Args:
            kinds: Some of "episode", "fact" and "semantic". All by default.
            as_of: Hides later messages, and is "now" for the query's own dates.
            tags: Only messages with at least one of these tags.
            session_id: Only messages of this session.
            since: Only messages said from this time on.
            until: Only messages said up to this time. A bare date includes its whole day.
            shared: More memories to read, such as a team's. Each hit then has its `user_id`.
            asker: The name under which the person asking speaks in those memories, so that "my" is theirs.
        """
        query = checked_text(query, "query", MESSAGE_CHARACTERS)
        if isinstance(k, bool) or not isinstance(k, int) or not 1 <= k <= HITS:
            raise InputError(f"k must be a whole number from 1 to {HITS:,}.")
        wanted = KINDS if kinds is None else checked_ids(kinds, "kinds")
        if not wanted or not set(wanted) <= set(KINDS):
            raise InputError("kinds must name one or more of 'episode', 'fact' and 'semantic'.")
        request = Request(user_id, shared, asker, as_of, tags, session_id, since, until)
        return self._searcher.search(request, query, k, [kind for kind in KINDS if kind in wanted], wording.marked)

    def render(
        self,
        found: Iterable[Hit | Fact],
        *,
        user_id: str,
        query: str = "",
        as_of: When | None = None,
        shared: Iterable[str] | None = None,
    ) -> str:
        """Hits or facts as text for a model: dated, marked if outdated and escaped, as in a context.

        A long message is cut to the passages that bear most on `query`.
        """
        found = list(found)
        if not all(isinstance(each, Hit | Fact) for each in found):
            raise InputError("found must hold hits or facts, such as search() and facts() return.")
        query = checked_text(query, "query", MESSAGE_CHARACTERS, may_be_empty=True)
        return wording.render(self._engine, Request(user_id, shared, as_of=as_of), found, query)

    def archive(
        self, *, user_id: str, query: str | None = None, as_of: When | None = None, limit: int = 100, offset: int = 0
    ) -> list[Hit]:
        """What has faded or ended: newest first and scored by retention, or ranked by `query`."""
        page = slice(checked_count(offset, "offset"), offset + checked_count(limit, "limit"))
        query = None if query is None else checked_text(query, "query", MESSAGE_CHARACTERS)
        return self._searcher.archive(user_id, query, as_of, page)

    # Facts

    def facts(
        self,
        *,
        user_id: str,
        subject: str | None = None,
        predicate: str | None = None,
        as_of: When | None = None,
        known_at: When | None = None,
        shared: Iterable[str] | None = None,
        asker: str | None = None,
        tags: Iterable[str] | None = None,
        session_id: str | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> list[Fact]:
        """The facts that hold at `as_of` (now by default), by what the store had recorded at `known_at`.

        `shared`, `asker` and the filters are those of `search`. With an asker, the subject "user" is theirs.
        """
        request = Request(user_id, shared, asker, as_of, tags, session_id, since, until)
        found = facts_in(
            self._engine, request, _optional(subject, "subject"), _optional(predicate, "predicate"), known_at
        )
        return [fact for fact in found if fact.status == "current"]

    def history(
        self,
        *,
        user_id: str,
        subject: str | None = None,
        predicate: str | None = None,
        as_of: When | None = None,
        known_at: When | None = None,
        shared: Iterable[str] | None = None,
        asker: str | None = None,
    ) -> list[Fact]:
        """Every version, oldest first, with its status at `as_of`. One that never held has an empty interval."""
        subject, predicate = _optional(subject, "subject"), _optional(predicate, "predicate")
        return facts_in(self._engine, Request(user_id, shared, asker, as_of), subject, predicate, known_at)

    def remember(
        self,
        subject: str,
        predicate: str,
        object: str,
        *,
        user_id: str,
        at: When | None = None,
        until: When | None = None,
        qualifier: str | None = None,
        confidence: float = 1.0,
        coexists: bool = False,
        amount: Decimal | float | str | None = None,
        unit: str | None = None,
        due: When | None = None,
        recurrence: str | None = None,
    ) -> Added:
        """States a fact that holds from `at` (now by default) up to, but not including, `until`.

        A confidence below 0.6 is a hedge, which does not overturn a firm fact. With `coexists` the value stands
        beside the others of a single-valued predicate. `recurrence` is an RFC 5545 rule: "FREQ=WEEKLY;BYDAY=WE".
        """
        settings = self._engine.settings(user_id)
        start = settings.instant(at, "at")
        end = None if until is None else settings.instant(until, "until")
        if end is not None and end <= start:
            raise InputError(f"until ({end.isoformat()}) is not after at ({start.isoformat()}). Give an earlier at.")
        if not is_number(confidence) or not 0 < confidence <= 1:
            raise InputError("confidence must be a number above 0 and at most 1.")
        statement = Statement(
            subject=checked_text(subject, "subject"),
            predicate=checked_text(predicate, "predicate"),
            object=checked_text(object, "object"),
            qualifier=_optional(qualifier, "qualifier"),
            confidence=confidence,
            coexists=bool(coexists),
            end=end,
            amount=None if amount is None else checked_amount(amount),
            unit=_optional(unit, "unit"),
            due=None if due is None else settings.instant(due, "due"),
            due_precision="day" if is_bare_date(due) else "exact",
            recurrence=None if recurrence is None else read_recurrence(checked_text(recurrence, "recurrence")),
        )
        return amending.remember(self._engine, user_id, statement, start)

    def retract(
        self,
        subject: str,
        predicate: str,
        object: str,
        *,
        user_id: str,
        at: When | None = None,
        qualifier: str | None = None,
        must_end: bool = False,
    ) -> Added:
        """Says that a fact stops holding at `at` (now by default). Its history stays; `superseded` has what ended.

        With `must_end`, nothing is stored unless a fact ends. Otherwise it also ends one that is learned later.
        """
        statement = Statement(
            subject=checked_text(subject, "subject"),
            predicate=checked_text(predicate, "predicate"),
            object=checked_text(object, "object"),
            qualifier=_optional(qualifier, "qualifier"),
            stance="ended",
            confidence=1.0,
        )
        return amending.retract(self._engine, user_id, statement, at, must_end=bool(must_end))

    def end_fact(self, fact_id: str, *, user_id: str, at: When | None = None) -> Added:
        """Says that this one version stops holding at `at` (now by default). One that is yet to begin is called off."""
        moment = None if at is None else self._engine.settings(user_id).instant(at, "at")
        return amending.end(self._engine, user_id, checked_id(fact_id, "fact_id"), moment)

    def reopen_fact(self, fact_id: str, *, user_id: str) -> Added:
        """Undoes the `end_fact` or `retract` that ended this version, which then has held without a break."""
        return amending.reopen(self._engine, user_id, checked_id(fact_id, "fact_id"))

    def correct(
        self,
        fact_id: str,
        object: str | None = None,
        *,
        user_id: str,
        subject: str | None = None,
        predicate: str | None = None,
        qualifier: str | None = None,
        at: When | None = None,
        until: When | None = None,
        amount: Decimal | float | str | None = None,
        unit: str | None = None,
        due: When | None = None,
        recurrence: str | None = None,
    ) -> Added:
        """Says that a fact was wrong all along, and gives the right parts, as for `remember`. Its pin follows.

        What is not given stays, and "" removes a part that a fact can do without. If nothing differs, nothing is
        stored. To rename someone in all their facts, use `merge_entities`.
        """
        fact_id, instant = checked_id(fact_id, "fact_id"), self._engine.settings(user_id).instant
        names = {"subject": subject, "predicate": predicate, "object": object}
        right: dict[str, Any] = {name: _optional(text, name) for name, text in names.items() if text is not None}
        if at is not None:
            right["start"] = instant(at, "at")
        details: dict[str, tuple[Any, Callable[[Any], Any]]] = {
            "qualifier": (qualifier, lambda text: _optional(text, "qualifier")),
            "end": (until, lambda when: instant(when, "until")),
            "amount": (amount, checked_amount),
            "unit": (unit, lambda text: _optional(text, "unit")),
            "due": (due, lambda when: instant(when, "due")),
            "recurrence": (recurrence, lambda rule: read_recurrence(checked_text(rule, "recurrence"))),
        }
        right |= {name: None if new == "" else read(new) for name, (new, read) in details.items() if new is not None}
        if due:
            right["due_precision"] = "day" if is_bare_date(due) else "exact"
        added = amending.correct(self._engine, user_id, fact_id, right)
        if added.facts and added.facts[0].id != fact_id:
            marks.move_pin(self._engine, user_id, fact_id, added.facts[0].id)
        return added

    def conflicts(self, *, user_id: str) -> list[Conflict]:
        """The hedged claims that stand against firm facts, each with a question to put to the user."""
        return conflicts(self._engine, user_id)

    def settle(self, conflict_id: str, *, user_id: str, keep: Literal["standing", "contested"]) -> Added:
        """Answers a conflict's question. Saying either side firmly, in a message or by `remember`, does too."""
        return amending.settle(self._engine, user_id, checked_id(conflict_id, "conflict_id"), keep)

    def merge_entities(self, mention: str, into: str, *, user_id: str) -> None:
        """Rules that `mention` is another name for `into`, in all that was said and will be. It also renames."""
        alias = Alias(checked_text(mention, "mention").strip(), checked_text(into, "into").strip())
        rulings.add_alias(self._engine, user_id, alias)

    def split_entity(self, mention: str, *, user_id: str) -> None:
        """Undoes a merge of `mention`, or keeps one such as "user's sister" from being taken for a named person."""
        rulings.add_alias(self._engine, user_id, Alias(checked_text(mention, "mention").strip(), None))

    def merge_facts(self, fact_id: str, into: str, *, user_id: str) -> None:
        """Rules that a property or an instruction is a version of the one with the id `into`, in other words."""
        rulings.merge_facts(self._engine, user_id, checked_id(fact_id, "fact_id"), checked_id(into, "into"))

    def split_fact(self, fact_id: str, *, user_id: str) -> None:
        """Undoes a merge of this fact's wording with another, the reader's or yours. Both then stand, for good."""
        rulings.split_fact(self._engine, user_id, checked_id(fact_id, "fact_id"))

    def predicates(self) -> list[Predicate]:
        """The built-in predicates and the registered ones."""
        return list(self._engine.shared().catalogue)

    def register_predicate(
        self,
        name: str,
        *,
        cardinality: Cardinality | None = None,
        category: str | None = None,
        safety: bool | None = None,
        opposite: str | None = None,
    ) -> None:
        """Adds a predicate for all the store's users, or redefines one, and folds their facts again.

        A known predicate keeps what is not given. A new one is "single", of the category "other".

        Args:
            cardinality: "single" (a later value ends the earlier one), "many" or "event".
            category: What policies and `never_store` go by.
            safety: Its facts end only on a firm statement that names them, and never fade.
            opposite: A predicate that it contradicts for the same object.
        """
        if cardinality not in (None, *get_args(Cardinality)):
            raise InputError(f"cardinality must be 'single', 'many' or 'event', not {cardinality!r}.")
        catalogue = self._engine.shared().catalogue
        known = catalogue[name] if checked_id(name, "name") in catalogue else Predicate(name=name, cardinality="single")
        predicate = replace(
            known,
            cardinality=cardinality or known.cardinality,
            category=known.category if category is None else checked_id(category, "category"),
            safety=known.safety if safety is None else bool(safety),
            opposite=known.opposite if opposite is None else checked_id(opposite, "opposite"),
        )
        rulings.register(self._engine, predicate)

    # Consolidation, and what is kept at hand

    def consolidate(self, *, user_id: str, as_of: When | None = None) -> Consolidated:
        """Derives patterns, totals, summaries and a profile from what had been said by `as_of`.

        It writes only what has changed, and is safe to run at any time beside other work.

        Raises:
            ModelError: The LLM failed. All else is done, and extracts stand in for its summaries.
        """
        return consolidate(self._engine, user_id, as_of)

    def profile(self, *, user_id: str, as_of: When | None = None) -> Profile:
        """The owner's background, health, people, preferences, goals, style and recent mood."""
        with self._engine.working_set(user_id) as working_set:
            settings = working_set.settings
            return profile_of(working_set.facts.values(), settings.owner, working_set.catalogue, settings.moment(as_of))

    def upcoming(
        self, user_id: str, within: timedelta | float = timedelta(days=7), *, as_of: When | None = None
    ) -> list[Reminder]:
        """The deadlines, birthdays and events within that time or number of days, soonest first."""
        if is_number(within) and 0 <= within <= FURTHEST.days:
            within = timedelta(days=within)
        if not isinstance(within, timedelta) or not timedelta() <= within <= FURTHEST:
            raise InputError("within must be a timedelta or a number of days, from 0 to ten years.")
        with self._engine.working_set(user_id) as working_set:
            moment = working_set.settings.moment(as_of)
            return agenda.upcoming(working_set, moment, local(moment, working_set.settings.zone) + within)

    def pin(self, id: str, *, user_id: str) -> None:
        """Puts a fact, a message or a semantic node in every context, and keeps it from fading."""
        marks.pin(self._engine, user_id, checked_id(id, "id"))

    def unpin(self, id: str, *, user_id: str) -> None:
        """Lets it fade again. Nothing happens if it is not pinned."""
        marks.unpin(self._engine, user_id, checked_id(id, "id"))

    def pinned(self, *, user_id: str) -> list[str]:
        """The ids of what is pinned, the latest first."""
        return [hit.id for hit in self.pins(user_id=user_id)]

    def pins(self, *, user_id: str) -> list[Hit]:
        """The pinned facts, messages and semantic nodes themselves, the latest first."""
        with self._engine.working_set(user_id) as working_set:
            moment = working_set.settings.moment(None)
            return [tiers.as_hit(record, working_set, moment, "pinned") for record in tiers.pinned(working_set)]

    def set_block(self, name: str, text: str, *, user_id: str) -> None:
        """Writes a note that every context has: "human", "persona" or any other. Empty text removes it."""
        self.edit_block(name, lambda _: text, user_id=user_id)

    def edit_block(self, name: str, edit: Callable[[str], str], *, user_id: str) -> str:
        """Replaces a block's text with `edit(text)`, and returns that. No other write can come between.

        `edit` runs under the user's lock, so it must be quick and must not call this memory.
        """
        if not callable(edit):
            raise InputError("edit must be a function from the old text to the new. To give a text, use set_block.")
        return marks.edit_block(self._engine, user_id, checked_id(name, "name"), edit)

    def blocks(self, *, user_id: str) -> dict[str, str]:
        """The text of each block, by name."""
        return marks.blocks(self._engine, user_id)

    def set_policy(
        self, predicate: str, *, user_id: str | None = None, importance: float | None = None, fades: bool | None = None
    ) -> None:
        """Sets how the facts of a predicate or a category fade, for one user or else for all.

        It replaces the earlier policy, so giving neither value restores the default. Safety facts never fade.

        Args:
            importance: From 0 (cold in three weeks) to 1 (in 25 years).
            fades: False keeps the facts warm for as long as they hold.
        """
        if importance is not None and not (is_number(importance) and 0 <= importance <= 1):
            raise InputError("importance must be a number from 0 to 1.")
        if fades is not None and not isinstance(fades, bool):
            raise InputError("fades must be True or False.")
        marks.set_policy(self._engine, user_id, checked_id(predicate, "predicate"), marks.Policy(importance, fades))

    # Tasks

    def save_checkpoint(
        self,
        task: str,
        state: Any = None,
        *,
        user_id: str,
        outcome: Outcome = "in_progress",
        note: str = "",
        at: When | None = None,
    ) -> Checkpoint:
        """Saves how a task stands. Earlier checkpoints stay, for `context` to recall with the task.

        Args:
            state: Any JSON value that is needed to resume.
            outcome: "in_progress", "succeeded" or "failed".
            note: What was tried, and why it failed or what comes next.
        """
        if outcome not in get_args(Outcome):
            raise InputError(f"outcome must be one of: {', '.join(get_args(Outcome))}.")
        settings = self._engine.settings(user_id)
        checkpoint = Checkpoint(
            task=checked_id(task, "task"),
            outcome=outcome,
            note=settings.storable(checked_text(note, "note", may_be_empty=True)),
            state=checked_json(state, "state"),
            at=settings.instant(at, "at"),
        )
        return checkpoints.save(self._engine, user_id, checkpoint)

    def checkpoints(self, task: str | None = None, *, user_id: str, as_of: When | None = None) -> list[Checkpoint]:
        """The checkpoints of one task or of all, oldest first."""
        return checkpoints.stored(self._engine, user_id, None if task is None else checked_id(task, "task"), as_of)

    def checkpoint(self, task: str, *, user_id: str, as_of: When | None = None) -> Checkpoint | None:
        """The task's latest checkpoint, from which to resume."""
        return next(reversed(self.checkpoints(checked_id(task, "task"), user_id=user_id, as_of=as_of)), None)

    # Learning from feedback

    def feedback(
        self,
        query: str,
        *,
        user_id: str,
        useful: Iterable[str] = (),
        useless: Iterable[str] = (),
        at: When | None = None,
    ) -> None:
        """Records which hits, by id, helped with a query and which did not.

        It moves them at once for like queries, bears on how fast they fade, and is what `train` learns from.
        """
        query = checked_text(query, "query", MESSAGE_CHARACTERS)
        good, bad = checked_ids(useful, "useful"), checked_ids(useless, "useless")
        if not 1 <= len(good + bad) <= HITS:
            raise InputError(f"Give from 1 to {HITS:,} ids of hits in useful and useless.")
        if both := set(good) & set(bad):
            raise InputError(f"{min(both)!r} is both useful and useless. Keep it in one of them.")
        settings = self._engine.settings(user_id)
        save_feedback(self._engine, user_id, Feedback(settings.storable(query), good, bad, settings.instant(at, "at")))

    def train(self, *, user_id: str | None = None) -> Trained:
        """Adapts the scorer to one user's feedback, or to everyone's.

        The new weights are adopted only if they do better on feedback held aside. They then serve all the
        store's users and workers.
        """
        return train(self._engine, self._engine.store.users() if user_id is None else [user_id])

    def roll_back_training(self) -> int:
        """Goes back to the weights from before the last training. Returns their version (0: shipped)."""
        return weights.roll_back(self._engine)

    # Settings and privacy

    def configure(
        self,
        *,
        user_id: str,
        timezone: str | None = None,
        week_start: str | None = None,
        owner: str | None = None,
        never_store: Iterable[str] | None = None,
        fading: bool | None = None,
    ) -> Settings:
        """Stores the given settings for one user, and returns all of them.

        Args:
            timezone: The IANA zone of times without an offset.
            week_start: The first day of the week.
            owner: The named speaker whom the profile and the core memory are about.
            never_store: Predicates or categories ("health"). From now on their facts are dropped, and the
                sentences that state or restate them are cut from messages. With "secrets", keys and passwords are
                masked before they are stored.
            fading: False keeps old memories from losing rank and from going to the archive.
        """
        changes: dict[str, Any] = {}
        if timezone is not None:
            read_zone(timezone)
            changes["timezone"] = timezone
        if week_start is not None:
            changes["week_start"] = WEEKDAYS[read_weekday(week_start)]
        if owner is not None:
            changes["owner"] = checked_id(owner, "owner")
        if never_store is not None:
            changes["never_store"] = checked_kinds(
                checked_ids(never_store, "never_store"), self._engine.shared().catalogue
            )
        if fading is not None:
            if not isinstance(fading, bool):
                raise InputError("fading must be True or False.")
            changes["fading"] = fading
        return self._engine.store_settings(user_id, changes)

    def erase(
        self,
        *,
        user_id: str,
        message_id: str | None = None,
        fact_id: str | None = None,
        matching: str | None = None,
        whole_words: bool = False,
        dry_run: bool = False,
    ) -> Erased:
        """Erases exactly one of these, with all that was derived from it. What it had superseded holds again.

        Args:
            message_id: A message and its claims.
            fact_id: A version of a fact, the sentences that said it, and the assistant's restatements of them.
            matching: Every sentence and claim that holds this text, in any case.
            whole_words: `matching` takes "art" and leaves "partner". Chinese text matches wherever it stands.
            dry_run: Only report what would go.
        """
        if sum(target is not None for target in (message_id, fact_id, matching)) != 1:
            raise InputError("Give exactly one of message_id, fact_id and matching. To erase all, use erase_user.")
        if whole_words and matching is None:
            raise InputError("whole_words applies only to matching. Give matching, or leave whole_words out.")
        return erasure.erase(
            self._engine,
            user_id,
            message_id=None if message_id is None else checked_key(message_id, "message_id"),
            fact_id=None if fact_id is None else checked_id(fact_id, "fact_id"),
            matching=None if matching is None else checked_text(matching, "matching", MESSAGE_CHARACTERS),
            whole_words=bool(whole_words),
            dry_run=dry_run,
        )

    def erase_user(self, user_id: str, *, dry_run: bool = False) -> Erased:
        """Erases all that is held about a user, settings and markers of erased messages included."""
        return erasure.erase_user(self._engine, user_id, dry_run=dry_run)

    # Upkeep

    def reextract(self, *, user_id: str, on_progress: Callable[[float], None] | None = None) -> Added:
        """Extracts pending messages, and reads again those that this memory's extractors have not read.

        Claims that the new reading does not make are withdrawn, and `known_at` still sees them.
        `on_progress` is called with the share of the work that each batch did.
        """
        return reextraction.reextract(self._engine, user_id, advance=on_progress)

    def reembed(self, embedder: str | Embedder, *, user_id: str) -> int:
        """Changes the user's embedder, and returns the number of vectors. The old ones serve until it is done."""
        return reembed(self._engine, user_id, checked_embedder(embedder), chosen=True)

    def check(self, *, user_id: str, repair: bool = False) -> Health:
        """Compares the stored facts with the fold of their claims. It also names damaged records.

        `repair` first sets those aside, and rebuilds facts and lost vectors.
        """
        if repair:
            health.repair(self._engine, user_id)
        return health.check(self._engine, user_id)

    # Other stores and tools

    def export(self, path: str | os.PathLike[str], *, user_id: str | None = None) -> list[str]:
        """Writes one user, or all, to a JSON Lines file from which `restore` loses nothing. Returns their ids."""
        users = transfer.chosen_users(self._engine.store, user_id)
        archive.write(Path(path), transfer.snapshots(self._engine.store, users))
        return users

    def restore(self, path: str | os.PathLike[str]) -> list[str]:
        """Loads an export, and returns its users' ids. It refuses to mix two memories of one user."""
        return transfer.restore_all(self._engine, lambda: archive.read(Path(path)))

    def copy_to(self, target: "Memory", *, user_id: str | None = None) -> list[str]:
        """Copies one user, or all, into another open `Memory`, as an export and a restore would."""
        if not isinstance(target, Memory):
            raise InputError("target must be an open Memory.")
        users = transfer.chosen_users(self._engine.store, user_id)
        return transfer.restore_all(target._engine, lambda: transfer.snapshots(self._engine.store, users))

    def to_networkx(self, *, user_id: str, as_of: When | None = None) -> "networkx.MultiDiGraph[str]":
        """Entities and every version of every fact as nodes, with SUBJECT, OBJECT and SUPERSEDES edges.

        Attributes are strings and numbers, so `networkx.write_graphml` takes it as it is.
        """
        return fact_graph(versions(self._engine, user_id, as_of=as_of))

    def cypher(self, query: str, /, *, user_id: str | None = None, **parameters: Any) -> list[dict[str, Any]]:
        """The rows of a named query ("history", "as_of", ...) or of your own Cypher, run read-only on Neo4j.

        A named query stays within `user_id`. Your own gets it as `$user_id` but can read every user, so never
        let an agent or a visitor write one. `as_of` is read as in `facts`; other parameters go as they are.
        """
        return cypher.run(
            self._engine, checked_text(query, "The query", MESSAGE_CHARACTERS).strip(), user_id, parameters
        )

    def browse(self, *, user_id: str, browser_url: str | None = None) -> Browsed:
        """A link to the user's graph in Neo4j Browser. `browser_url` is for a server of your own.

        An embedded store's graph is first copied to the local Neo4j, which is started if need be. Later changes
        and erasures do not reach that copy.
        """
        from kgmem.exchange import browsing

        return browsing.browse(self._engine, user_id, None if self._url is None else str(self._url), browser_url)

    def remove_browsed(self, *, user_id: str) -> bool:
        """Removes the copy that `browse` made. Returns whether there was one."""
        from kgmem.exchange import browsing

        return browsing.remove_copy(self._engine, user_id)


def _extractors(given: Extractor | Sequence[Extractor] | None) -> list[Extractor]:
    if given is None:
        return [SpacyExtractor()]
    extractors: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not extractors or not all(isinstance(extractor, Extractor) for extractor in extractors):
        raise InputError("extractor must be an object with `name` and `extract`, or a list of such objects.")
    return extractors


def _optional(value: str | None, name: str) -> str | None:
    return None if value is None else checked_text(value, name).strip()
