"""Shorthand for dated messages and for what consolidation makes of them."""

from datetime import date, timedelta

USER = "ada"


def say(memory, *rows, user_id=USER, **fields):
    """Adds (time, text) rows, and returns the messages' ids."""
    messages = [{"role": "user", "content": text, "timestamp": str(at), **fields} for at, text in rows]
    return memory.add(messages, user_id=user_id).episodes


def context(memory, query, as_of, **options):
    return memory.context(query, user_id=USER, as_of=as_of, **options).text


def nodes(memory, kind, as_of):
    """The nodes of one kind that a consolidation writes."""
    return [node for node in memory.consolidate(user_id=USER, as_of=as_of).written if node.kind == kind]


def found_nodes(memory, query, as_of):
    return memory.search(query, user_id=USER, kinds=["semantic"], k=50, as_of=as_of)


def weekly(first, count, time="19:00"):
    return [f"{date.fromisoformat(first) + timedelta(weeks=week)}T{time}" for week in range(count)]


def spend(memory, at, what, amount, unit="USD", **options):
    return memory.remember("user", "spent", what, user_id=USER, at=at, amount=amount, unit=unit, **options)
