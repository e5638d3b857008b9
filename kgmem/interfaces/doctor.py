"""The checks behind `kgmem doctor`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kgmem.catalogue import Catalogue
from kgmem.embed.loading import load_embedder
from kgmem.engine.embedders import ENGLISH, MULTILINGUAL
from kgmem.engine.health import Health
from kgmem.errors import KgmemError
from kgmem.extract.protocol import Turn
from kgmem.extract.rules import SpacyExtractor
from kgmem.memory import Memory
from kgmem.model import Episode
from kgmem.time.instants import now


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
    embedders = sorted({health.embedder for health in healths.values() if health.embedder} or {ENGLISH})
    findings += [_attempt(f"embedder {name}", partial(_embed, name)) for name in embedders]
    findings.append(_attempt("English parser", partial(_parse, "I live in Leeds.")))
    if MULTILINGUAL in embedders:
        findings.append(_attempt("Chinese parser", partial(_parse, "我的朋友林小舟住在苏州。")))
    return findings


def _attempt(check: str, run: Callable[[], str]) -> Finding:
    try:
        return Finding(check, True, run())
    except KgmemError as error:
        return Finding(check, False, str(error))


def _described(health: Health) -> str:
    text = f"{health.messages} messages, {health.facts} fact versions"
    if health.pending:
        text += f"; {health.pending} messages await `kgmem reextract`"
    if not health.sound:
        text += f"; {health.wrong_facts} wrong facts and {health.missing_vectors} lost vectors: run with --repair"
    return text


def _embed(name: str) -> str:
    return f"{load_embedder(name).embed(['a check']).shape[1]} dimensions"


def _parse(sentence: str) -> str:
    return f"statements in a sample sentence: {len(SpacyExtractor().extract([_turn(sentence)], Catalogue())[0])}"


def _turn(text: str) -> Turn:
    episode = Episode(
        id="check", session_id="check", position=0, role="user", text=text, said_at=now(), recorded_at=now()
    )
    return Turn(episode=episode, now=now())
