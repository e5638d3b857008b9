"""The form of the model's reply, and a tolerant reader for servers that do not enforce it."""

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from kgmem.errors import ExtractionError
from kgmem.limits import VALUE_CHARACTERS
from kgmem.model import Stance

PERIODS = ("daily", "weekly", "monthly", "yearly")
_FLAGS = ("hedged", "future", "corrects", "coexists", "unnamed", *PERIODS)
_STANCES: dict[str, Stance] = {"holds": "holds", "ended": "ended", "past": "past"}
_OPTIONAL_TEXT = {"type": ["string", "null"]}
# The quote comes before the triple, so that the model writes its evidence first.
_FIELDS = {
    "message": {"type": "integer"},
    "quote": {"type": "string"},
    "subject": {"type": "string"},
    "predicate": {"type": "string"},
    "object": {"type": "string"},
    "qualifier": _OPTIONAL_TEXT,
    "stance": {"type": "string", "enum": list(_STANCES)},
    "when": _OPTIONAL_TEXT,
    "amount": {"type": ["number", "null"]},
    "unit": _OPTIONAL_TEXT,
    "flags": {"type": "array", "items": {"type": "string", "enum": list(_FLAGS)}},
    "context": {"type": "array", "items": {"type": "integer"}},
}
# A qualifier or a unit is in the model's own words and cannot be checked, so it gets no room for a sentence.
_LABEL_CHARACTERS = 30
_OPENING = re.compile(r'\{\s*"|\[\s*[{\]]')
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])')
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)


def _record(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


SCHEMA = _record({"claims": {"type": "array", "items": _record(_FIELDS)}})


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    """A claim as the model made it, not yet checked."""

    message: int | None
    quote: str
    subject: str
    predicate: str
    object: str
    qualifier: str | None
    stance: Stance
    when: str | None
    amount: Decimal | None
    unit: str | None
    flags: frozenset[str]
    context: tuple[int, ...]


def read_reply(reply: str) -> list[Proposal | None]:
    """The reply's claims, with None for each that is malformed. Raises unless it holds a list of claims."""
    values = _values(reply)
    answers = [claims for value in values if (claims := _claims(value)) is not None]
    if not answers:
        echoes = any(isinstance(v, dict) and v.keys() & {"properties", "$schema", "schema"} for v in values)
        raise _unusable("repeats the schema" if echoes else "holds no JSON list of claims")
    proposals = [_proposal(claim) for claims in answers for claim in claims]
    if proposals and not any(proposals):
        raise _unusable("has claims without a quote, a subject, a predicate or a known stance")
    return proposals


def _unusable(fault: str) -> ExtractionError:
    return ExtractionError(f"The LLM's reply {fault}. Use a stronger model, or a server that enforces schemas.")


def _values(reply: str) -> list[Any]:
    """The JSON values that stand among prose and fences."""
    reply = _STRING_OR_TRAILING_COMMA.sub(lambda match: match[1] or "", reply)
    values, end = [], 0
    while opening := _OPENING.search(reply, end):
        try:
            value, end = _DECODER.raw_decode(reply, opening.start())
        except (ValueError, ArithmeticError, RecursionError):
            # To go on inside it would pass off the first claims of a broken list as all of them.
            raise _unusable("is cut short or is not valid JSON") from None
        values.append(value)
    return values


def _claims(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value
    if "quote" in value:
        return [value]
    claims = value.get("claims", next(iter(value.values())) if len(value) == 1 else None)
    return claims if isinstance(claims, list) else None


def _proposal(claim: Any) -> Proposal | None:
    if not isinstance(claim, dict):
        return None
    quote, subject, predicate = claim.get("quote"), _text(claim.get("subject")), _text(claim.get("predicate"))
    stance = _STANCES.get((_text(claim.get("stance")) or "holds").lower())
    if not (isinstance(quote, str) and subject and predicate and stance):
        return None
    flags = _several(claim.get("flags"))
    message, amount = _number(claim.get("message")), _number(claim.get("amount"))
    return Proposal(
        message=None if message is None else int(message),
        quote=quote,
        subject=subject,
        predicate=predicate,
        object=_text(claim.get("object")) or "",
        qualifier=_text(claim.get("qualifier"), _LABEL_CHARACTERS),
        stance=stance,
        when=_text(claim.get("when")),
        amount=amount,
        unit=_text(claim.get("unit"), _LABEL_CHARACTERS),
        flags=frozenset(flag for flag in _FLAGS if flag in flags or claim.get(flag) is True),
        context=tuple(int(n) for n in map(_number, _several(claim.get("context"))) if n is not None),
    )


def _text(value: Any, limit: int = VALUE_CHARACTERS) -> str | None:
    if type(value) not in (str, int, Decimal):
        return None
    text = " ".join(str(value).split())
    return None if text.lower() in ("", "null", "none", "n/a") or len(text) > limit else text


def _number(value: Any) -> Decimal | None:
    text = _text(value) or ""
    return Decimal(text) if re.fullmatch(r"[0-9]{1,15}(\.[0-9]{1,9})?", text) else None


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
