"""Writes facts, questions and labels in one language. The grammar here is English; a language may override it."""

from collections.abc import Iterable
from decimal import Decimal

from kgmem.model import PROPERTY, USER, Fact, Statement, is_currency
from kgmem.resources import language_data
from kgmem.time.calendar import DAY_CODES, rule_parts


class Wording:
    """Call it with the name of a phrase in `wording.toml`, and that phrase's values."""

    def __init__(self, language: str) -> None:
        own, english = language_data(language, "wording"), language_data("english", "wording")
        words = language_data(language, "words")
        named = [*words.get("relatives", {}).values(), words.get("units", {})]
        self.language = language if own else "english"
        self.verbs: dict[str, str] = own.get("verbs", english["verbs"])
        self._english_verbs: dict[str, str] = english["verbs"]
        self._phrases: dict[str, str] = english["phrases"] | own.get("phrases", {})
        self._topics = language_data("english", "topics") | language_data(language, "topics")
        self._names: dict[str, str] = own.get("qualifiers", {}) | {
            stored: row["name"] for rows in named for stored, row in rows.items() if "name" in row
        }

    def __call__(self, phrase: str, /, **values: object) -> str:
        return self._phrases[phrase].format(**values)

    def listed(self, parts: Iterable[str], separator: str = "comma") -> str:
        return self(separator).join(part for part in parts if part)

    def weekday(self, number: int) -> str:
        return self("weekdays").split()[number]

    def span(self, first: str, last: str) -> str:
        return first if first == last else self("range", first=first, last=last)

    def topic(self, topic: str) -> str:
        return str(self._topics[topic].get("name", topic))

    def habit(self, topic: str) -> str | None:
        """The phrase for doing the topic regularly ("goes running"), or None if it has none."""
        return self._topics[topic].get("habit")  # type: ignore[no-any-return]

    def translated(self, word: str) -> str:
        """This language's word for a role, a unit or a qualifier, all of which are stored in English."""
        return self._names.get(word, word)

    def person(self, subject: str) -> str:
        return subject

    def without_user(self, sentence: str) -> str:
        """A fact's sentence, less its subject if that is the user."""
        return sentence.removeprefix(f"{USER} ")

    def quantity(self, amount: Decimal, unit: str | None) -> str:
        """An amount with its unit: "$4.50", "30 EUR", "8000 steps"."""
        has_cents = is_currency(unit) and amount != amount.to_integral_value() and amount == round(amount, 2)
        number = f"{amount:.2f}" if has_cents else f"{amount.normalize():f}"
        name = self.translated(unit or "")
        return f"${number}" if unit == "USD" else f"{number}{' ' * name.isascii()}{name}".rstrip()

    def recurrence(self, rule: str) -> str:
        """An RFC 5545 rule in words: "every Wednesday 15:00"."""
        parts = rule_parts(rule)
        interval = parts.get("INTERVAL", "1")
        every = self(parts["FREQ"]) if interval == "1" else self(f"{parts['FREQ']}_n", n=interval)
        codes = parts.get("BYDAY", "").split(",")
        if days := self.listed(self.weekday(DAY_CODES.index(code)) for code in codes if code in DAY_CODES):
            weekly = parts["FREQ"] == "WEEKLY" and interval == "1"
            every = self("every_weekday", days=days) if weekly else self("on_days", every=every, days=days)
        hour, minute = parts.get("BYHOUR", ""), parts.get("BYMINUTE", "0")
        return f"{every} {hour:0>2}:{minute:0>2}" if hour.isdigit() and minute.isdigit() else every

    def sentence(self, triple: Fact | Statement, category: str) -> str:
        """The triple as a sentence: "user lives in Porto". `category` is its predicate's."""
        text = self._clause(triple, category)
        details = self._details(triple, category, text)
        return f"{text} ({', '.join(details)})" if details else text

    def question(self, standing: Fact, other: str | None) -> str:
        """Asks whether the fact still holds, or whether its value is now `other`."""
        is_user = standing.subject == USER
        who = "you" if is_user else standing.subject.replace(f"{USER}'s", "your")
        verb, _, rest = self._verb(standing).partition(" ")
        if standing.predicate == "favorite":
            words = ["Is", "your" if is_user else f"{who}'s", "favourite", standing.qualifier, "still"]
        elif verb == "is":
            words = ["Are" if is_user else "Is", who, "still", rest]
        else:
            words = ["Do" if is_user else "Does", who, "still", _infinitive(verb), rest]
        held = " ".join(filter(None, (*words, standing.object)))
        return f"{held}, or is it {other} now?" if other else f"{held}?"

    def _verb(self, triple: Fact | Statement) -> str:
        return (
            self.verbs.get(triple.predicate)
            or self._english_verbs.get(triple.predicate)
            or triple.predicate.replace("_", " ")
        )

    def _clause(self, triple: Fact | Statement, category: str) -> str:
        subject, value, qualifier = triple.subject, triple.object, triple.qualifier
        if qualifier and triple.predicate == "favorite":
            return f"{subject}'s favourite {qualifier} is {value}"
        if triple.predicate == PROPERTY:
            return f"{self.listed([subject, qualifier or ''])}: {value}"
        if qualifier and category == "family":
            if is_unnamed(triple):
                return f"{subject} has {'an' if qualifier[0] in 'aeiou' else 'a'} {qualifier}"
            if qualifier not in value:
                return f"{subject}'s {qualifier} is {value}"
        # What was done comes with its own verb: "ran a race".
        if triple.predicate == "did" and (" " in value or value.endswith("ed")):
            return f"{subject} {value}"
        return f"{subject} {self._verb(triple)} {value}"

    def _details(self, triple: Fact | Statement, category: str, clause: str) -> list[str]:
        """The qualifier, unless the clause has it, and the amount."""
        qualifier = triple.qualifier or ""
        details = [] if qualifier.casefold() in clause.casefold() else [qualifier]
        return details if triple.amount is None else [*details, self.quantity(triple.amount, triple.unit)]


def is_unnamed(triple: Fact | Statement) -> bool:
    """Whether the object is only a role: "mum"."""
    return "'s " in (triple.object_key if isinstance(triple, Fact) else triple.referent or "")


def _infinitive(verb: str) -> str:
    for ending, base in (("has", "have"), ("ies", "y"), ("ches", "ch"), ("shes", "sh"), ("oes", "o"), ("s", "")):
        if verb.endswith(ending):
            return verb.removesuffix(ending) + base
    return verb
