"""The log of a Claude Code session, in which turns stand among records of many other kinds."""

import re
from collections.abc import Iterator
from typing import Any

from kgmem.exchange.readers.found import Found, Items, as_object, note, without_zone
from kgmem.ingest.host_text import said
from kgmem.ingest.shapes import read_content

# Records with one of these flags have the user's role, or the model's, and are neither's words to the other.
_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_TAGS = (
    *("command-name", "command-message", "command-args", "bash-input", "bash-stdout", "bash-stderr"),
    *("local-command-stdout", "local-command-stderr", "local-command-caveat"),
    *("ide_opened_file", "ide_selection", "task-notification", "user-prompt-submit-hook"),
)
_INTERRUPTED = re.compile(r"^\[Request interrupted by user[\w ]*\]$", re.MULTILINE)


def is_log_record(record: dict[str, Any]) -> bool:
    has_envelope = bool(record.keys() & {"sessionId", "parentUuid", "uuid"}) and "role" in as_object(
        record.get("message")
    )
    return has_envelope and record.get("type") in ("user", "assistant")


def log_messages(items: Items) -> Iterator[Found]:
    turns = {where: turn for where, record in items if (turn := _turn(record, where))}
    if others := len(items) - len(turns):
        note(f"Passed over the log's other records ({others:,}), such as tool calls, snapshots and titles.")
    rewound = _rewound(items, {where for where, turn in turns.items() if turn.role == "user"})
    return (turn for turn in turns.values() if str(turn.id) not in rewound)


def _turn(record: dict[str, Any], where: str) -> Found | None:
    role, message, attachment = record.get("type"), as_object(record.get("message")), record.get("attachment")
    # What the user types while the agent works is logged as an attachment.
    if as_object(attachment).get("type") == "queued_command":
        role, message = "user", {"content": as_object(attachment).get("prompt")}
    if role not in ("user", "assistant") or any(map(record.get, _NOT_SAID)) or message.get("model") == "<synthetic>":
        return None
    content = read_content(message.get("content"), f"{where}: content")
    text = said(_INTERRUPTED.sub("", content.text), str(role), _TAGS).strip()
    if not (text or content.unknown):
        return None
    return Found(
        where=where,
        content=[text, *({"type": kind} for kind in content.unknown)],
        verbatim=content.verbatim,
        role=role,
        timestamp=without_zone(record.get("timestamp")),
        id=record.get("uuid"),
        session_id=record.get("sessionId"),
    )


def _rewound(items: Items, prompts: set[str]) -> set[str]:
    """The ids of the prompts that the user went back on and wrote anew, and of all that followed from them."""
    links = [(str(r["uuid"]), str(r.get("parentUuid")), where in prompts) for where, r in items if r.get("uuid")]
    ids = {key for key, _, _ in links}
    last_prompt = {parent: key for key, parent, is_prompt in links if is_prompt and parent in ids}
    rewound: set[str] = set()
    for key, parent, is_prompt in links:
        if parent in rewound or (is_prompt and last_prompt.get(parent, key) != key):
            rewound.add(key)
    return rewound
