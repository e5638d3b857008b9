"""A few months of made-up dialogue, run through the real pipeline."""

from pathlib import Path

from kgmem.interfaces.cli.output import print_facts, print_table, say
from kgmem.memory import Memory
from kgmem.progress import progress

USER_ID = "demo"
_ROLES = {">": "user", "<": "assistant"}


def dialogue() -> list[dict[str, str]]:
    messages: list[dict[str, str]] = []
    session = ""
    for line in Path(__file__).with_name("dialogue.txt").read_text(encoding="utf-8").splitlines():
        if line[:1] in _ROLES:
            turn = {"role": _ROLES[line[0]], "content": line[2:], "timestamp": session, "session_id": session[:10]}
            messages.append({"id": f"demo-{len(messages) + 1}", **turn})
        elif line[:1].isdigit():
            session = line
    return messages


def run(memory: Memory) -> None:
    messages = dialogue()
    with progress(f"Reading {len(messages)} made-up messages, with no LLM"):
        memory.add(messages, user_id=USER_ID)
        memory.consolidate(user_id=USER_ID)

    _heading("What is true now")
    print_facts(memory.facts(user_id=USER_ID))

    _heading("A move: the new fact supersedes the old one, which stays as history")
    print_facts(memory.history(user_id=USER_ID, subject="user", predicate="lives_in"))

    _heading("A changed taste")
    print_facts(f for f in memory.history(user_id=USER_ID) if f.predicate in ("likes", "favorite"))

    question = "Where do I work?"
    for as_of in ("2026-03-01", None):
        _heading(f"{question} As of {as_of or 'now'}, with the source of the answer")
        hits = memory.search(question, user_id=USER_ID, k=1, kinds=["fact"], as_of=as_of)
        rows = (
            (hit.text, source.said_at.date(), source.text)
            for hit in hits
            for source in memory.messages(user_id=USER_ID, ids=hit.sources)
        )
        print_table(("answer", "said on", "in the message"), rows)

    request = "Suggest a snack and a drink for after rowing"
    _heading(f"What an agent's prompt would get for: {request}")
    say(memory.context(request, user_id=USER_ID, max_tokens=300).text)


def _heading(text: str) -> None:
    say(f"\n{text}\n{'=' * len(text)}")
