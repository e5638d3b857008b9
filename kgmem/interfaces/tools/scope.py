"""What the host decides and no model can: which memories are read, which is written, and who is asking."""

import re
from collections.abc import Iterable

from kgmem.lang.keys import entity_key
from kgmem.lang.secrets import masked
from kgmem.limits import checked_id, checked_ids
from kgmem.memory import Memory
from kgmem.model import USER, Fact, Hit

# A line's label names its memory, whose id may look as random as a key.
_LINE = re.compile(r"^(- \[[^\]\n]*\] )?(.*)", re.MULTILINE)


def checked_names(user_id: object, shared: object, asker: object) -> tuple[str, tuple[str, ...], str | None]:
    """The arguments of a `Scope`, from the host's."""
    own = checked_id(user_id, "user_id")
    others = tuple(key for key in checked_ids(shared, "shared") if key != own)
    return own, others, None if asker is None else checked_id(asker, "asker")


class Scope:
    """Reads go to `user_id` and `shared`, and writes to `user_id` alone. Make one for each call."""

    def __init__(self, memory: Memory, user_id: str, shared: tuple[str, ...], asker: str | None) -> None:
        self.memory, self.user_id, self.shared, self.asker = memory, user_id, shared, asker
        self.settings = memory.configure(user_id=user_id)

    @property
    def name(self) -> str | None:
        """The name under which the asker writes. None in their own memory, where their facts are those of "user"."""
        if self.asker is None:
            return None
        asker = entity_key(self.asker)
        namesakes = [key for key in (self.user_id, *self.shared) if entity_key(key) == asker]
        may_be_own = self.user_id in namesakes if namesakes else bool(self.shared)
        if not may_be_own or asker == entity_key(self.settings.owner):
            return self.asker
        speakers = {entity_key(said.speaker) for said in self.memory.messages(user_id=self.user_id) if said.from_person}
        return self.asker if asker in speakers or (speakers and USER not in speakers) else None

    def subject(self, given: str) -> str:
        """The subject as this memory has it: "Ada's sister" for "user's sister", if Ada writes under her name."""
        owner, possessive, role = given.partition("'s ")
        return f"{self.name or USER}{possessive}{role}" if owner in (USER, self.asker) else given

    def render(self, found: Iterable[Hit | Fact], query: str = "", as_of: str | None = None) -> str:
        return self.memory.render(found, user_id=self.user_id, shared=self.shared, query=query, as_of=as_of)

    def shown(self, result: str) -> str:
        """A tool's result without keys or passwords, unless the host allows them."""
        if not self.settings.mask_secrets:
            return result
        return _LINE.sub(lambda line: (line[1] or "") + masked(line[2]), result)
