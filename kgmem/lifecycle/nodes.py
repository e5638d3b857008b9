"""`UserState`: the input of consolidation, which builds semantic nodes with their citations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from kgmem.catalogue import Catalogue
from kgmem.engine.settings import Settings
from kgmem.lang.wording import Wording
from kgmem.lifecycle.validity import seal
from kgmem.model import Episode, Fact, Semantic
from kgmem.text import digest


@dataclass(frozen=True, slots=True, kw_only=True)
class UserState:
    """One user's records, to be read as of `moment` and written about in the language of `say`."""

    episodes: Mapping[str, Episode]
    facts: Mapping[str, Fact]
    catalogue: Catalogue
    settings: Settings
    moment: datetime
    say: Wording

    def node(
        self,
        kind: str,
        key: Iterable[object],
        text: str,
        *,
        facts: Iterable[Fact] = (),
        messages: Iterable[Episode] = (),
        watched: Iterable[Fact] = (),
        until: datetime | None = None,
        **data: Any,
    ) -> Semantic:
        """A node that cites the facts and messages, and begins when the last of them was said.

        It ends when the first of the facts that now hold does, or at `until`. The `watched` facts are cited
        without the other messages that state them.
        """
        facts = list(facts)
        cited = sorted({fact.id: fact for fact in (*facts, *watched)}.values(), key=lambda fact: fact.id)
        stating = (self.episodes.get(source) for fact in facts for source in fact.sources)
        said = {e.id: e.said_at for e in (*messages, *stating) if e and e.said_at <= self.moment}
        changes = [at for f in cited for at in (f.valid_from, f.valid_to, f.affirmed_at[0]) if at]
        changes += [at for fact in facts for at in fact.affirmed_at]
        ends = [f.valid_to for f in cited if f.valid_to and f.valid_to > self.moment]
        return Semantic(
            id=f"s{digest(kind, *key)}",
            kind=kind,
            text=text,
            sources=tuple(sorted(said, key=lambda source: (said[source], source))),
            facts=tuple(fact.id for fact in cited),
            valid_from=max([*said.values(), *(at for at in changes if at <= self.moment)], default=None),
            valid_to=min([*ends, *filter(None, [until])], default=None),
            data={"seal": seal(cited), **data},
        )
