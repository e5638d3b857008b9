"""The checks behind `kgmem doctor`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kgmem import Health
from kgmem.errors import KgmemError
from kgmem.lang import DEFAULT, Language, languages
from kgmem.memory import Memory


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    ok: bool
    detail: str


def examine(url: str | None, user: str | None, *, repair: bool) -> list[Finding]:
    """One failed check does not stop the others. A model that is missing is fetched."""
    healths: dict[str, Health] = {}

    def read_store() -> str:
        with Memory(url) as memory:
            for user_id in memory.users() if user is None else [user]:
                healths[user_id] = memory.check(user_id=user_id, repair=repair)
        return f"open; users checked: {len(healths)}"

    findings = [_attempt("store", read_store)]
    findings += [Finding(f"user {user_id}", health.sound, _described(health)) for user_id, health in healths.items()]
    embedders = sorted({health.embedder for health in healths.values() if health.embedder})
    findings += [_attempt(f"embedder {name}", partial(_embed, name)) for name in embedders]
    spoken = {DEFAULT.name, *(name for health in healths.values() for name in health.languages)}
    findings += [
        _attempt(f"reading {each.name.title()}", partial(_read, each)) for each in languages() if each.name in spoken
    ]
    return [*findings, _attempt("reading changes", _read_a_change)]


def _attempt(check: str, run: Callable[[], str]) -> Finding:
    try:
        return Finding(check, True, run())
    except KgmemError as error:
        return Finding(check, False, str(error))


def _described(health: Health) -> str:
    text = f"{health.messages} messages, {health.facts} fact versions"
    if health.pending:
        text += f"; {health.pending} messages await `kgmem reextract`"
    if health.set_aside:
        text += f"; set aside as damaged: {', '.join(health.set_aside)}"
    if health.damaged:
        text += f"; damaged: {', '.join(health.damaged)}: run with --repair to set aside what cannot be rebuilt"
    elif not health.sound:
        text += f"; {health.wrong_facts} wrong facts and {health.missing_vectors} lost vectors: run with --repair"
    return text


def _embed(name: str) -> str:
    with Memory(":memory:", embedder=name) as trial:
        trial.add("a check", user_id="check", extract=False)
    return "loaded"


def _read(language: Language) -> str:
    """Adds a sample message with the default models for its language."""
    _, sample = language.calibration[0]
    with Memory(":memory:") as trial:
        trial.add(sample, user_id="check")
    return "models loaded"


def _read_a_change() -> str:
    """The ending model is loaded only when a message may end a fact that the memory holds."""
    with Memory(":memory:") as trial:
        trial.remember("user", "owns", "Honda Civic", user_id="check", at="2020-01-01")
        trial.add("I sold the car.", user_id="check")
    return "model loaded"
