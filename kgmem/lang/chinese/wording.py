"""The grammar of facts and questions in Chinese."""

from kgmem.lang.wording import Wording, is_unnamed
from kgmem.model import USER, Fact, Statement

_USER = "用户"


class ChineseWording(Wording):
    def person(self, subject: str, user: str = _USER) -> str:
        """林晚晴的丈夫 for "林晚晴's husband"."""
        name, *roles = subject.split("'s ")
        return "的".join([user if name == USER else name, *map(self.translated, roles)])

    def without_user(self, sentence: str) -> str:
        return sentence.removeprefix(_USER)

    def question(self, standing: Fact, other: str | None) -> str:
        held = f"{self.person(standing.subject, user='你')}{self._verb(standing)}{standing.object}"
        return f"{held}，还是{other}？" if other else f"{held}，现在还是这样吗？"

    def _verb(self, triple: Fact | Statement) -> str:
        verb = self.verbs.get(triple.predicate, triple.predicate)
        if triple.predicate == "favorite" and triple.qualifier:
            return f"{verb}的{self.translated(triple.qualifier)}是"
        if triple.predicate == "property":
            return f"的{triple.qualifier}是" if triple.qualifier else "："
        return "" if triple.predicate == "did" else verb

    def _clause(self, triple: Fact | Statement, category: str) -> str:
        return f"{self.person(triple.subject)}{self._verb(triple)}{triple.object}"

    def _details(self, triple: Fact | Statement, category: str, clause: str) -> list[str]:
        stored = triple.qualifier or ""
        # Beside Chinese an English category is noise, but a role or a goal's direction is meaning.
        is_meaning = category in ("family", "goal") and not is_unnamed(triple)
        qualifier = self.translated(stored) if is_meaning or not stored.isascii() else ""
        amount = "" if triple.amount is None else self.quantity(triple.amount, triple.unit)
        return [detail for detail in (qualifier, amount) if detail.casefold() not in clause.casefold()]
