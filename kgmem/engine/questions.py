"""Words the question that would settle a conflict."""

from kgmem.catalogue import Catalogue, Predicate, chinese_name, chinese_verb
from kgmem.model import USER, Fact


def question(standing: Fact, contested: Fact, catalogue: Catalogue, said: str) -> str:
    """`said` is a message behind the conflict, whose language the question takes."""
    other = contested.object if contested.object_key != standing.object_key else None
    worded = _in_chinese if catalogue.is_in_chinese(standing, said) else _in_english
    return worded(standing, other, catalogue[standing.predicate])


def _in_chinese(standing: Fact, other: str | None, predicate: Predicate) -> str:
    held = f"{chinese_name(standing.subject, user='你')}{chinese_verb(standing, predicate)}{standing.object}"
    return f"{held}，还是{other}？" if other else f"{held}，现在还是这样吗？"


def _in_english(standing: Fact, other: str | None, predicate: Predicate) -> str:
    is_user = standing.subject == USER
    who = "you" if is_user else standing.subject.replace(f"{USER}'s", "your")
    verb, _, rest = (predicate.english or predicate.name.replace("_", " ")).partition(" ")
    if predicate.name == "favorite":
        words = ["Is", "your" if is_user else f"{who}'s", "favourite", standing.qualifier, "still"]
    elif verb == "is":
        words = ["Are" if is_user else "Is", who, "still", rest]
    else:
        words = ["Do" if is_user else "Does", who, "still", _infinitive(verb), rest]
    held = " ".join(filter(None, (*words, standing.object)))
    return f"{held}, or is it {other} now?" if other else f"{held}?"


def _infinitive(verb: str) -> str:
    for ending, base in (("has", "have"), ("ies", "y"), ("ches", "ch"), ("shes", "sh"), ("oes", "o"), ("s", "")):
        if verb.endswith(ending):
            return verb.removesuffix(ending) + base
    return verb
