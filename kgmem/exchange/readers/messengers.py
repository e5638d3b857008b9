"""Chats between people, as Telegram, Slack and Discord write them in JSON."""

import re
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import unescape

from kgmem.exchange.readers.found import Found, Items, as_list, as_object, note, without_zone
from kgmem.exchange.readers.speakers import UNKNOWN_SENDER

_SLACK_SPEECH = (None, "bot_message", "file_share", "me_message", "thread_broadcast")
_SLACK_MARKUP = re.compile(r"<([@#!]|(?=\w+:))([^<>|]+)(?:\|([^<>]*))?>")
# The API numbers the types, and DiscordChatExporter names them.
_DISCORD_SPEECH = (None, 0, 19, 20, 23, "Default", "Reply")
_DISCORD_MARKUP = re.compile(r"<@!?(\d+)>|<a?(:\w+:)\d+>")


def is_telegram(message: dict[str, Any]) -> bool:
    has_its_keys = bool(message.keys() & {"from_id", "actor_id", "date_unixtime"})
    return has_its_keys and message.get("type") in ("message", "service")


def telegram_messages(items: Items, chat: dict[str, Any]) -> Iterator[Found]:
    session = None if chat.get("id") is None else str(chat["id"])
    for where, message in _spoken(items, [item for item in items if item[1].get("type") != "service"]):
        # A text is cut into runs wherever its style changes.
        runs = [as_object(run).get("text", run) for run in as_list(message.get("text")) or [message.get("text")]]
        is_forwarded = "forwarded_from" in message
        is_bot = chat.get("type") == "bot_chat" and message.get("from_id") == f"user{session}" and not is_forwarded
        yield Found(
            where=where,
            content="".join(run for run in runs if isinstance(run, str)),
            role="assistant" if is_bot or message.get("via_bot") else None,
            name=message.get("forwarded_from" if is_forwarded else "from") or UNKNOWN_SENDER,
            timestamp=message.get("date_unixtime") or message.get("date"),
            # The numbers start again in each chat.
            id=f"{session}:{message['id']}" if session and "id" in message else None,
            session_id=session,
        )


def is_slack(message: dict[str, Any]) -> bool:
    has_sender = bool(message.keys() & {"user", "bot_id"})
    return has_sender and message.get("type") == "message" and message.keys() >= {"ts", "text"}


def slack_messages(items: Items) -> Iterator[Found]:
    profiles = ((str(message.get("user")), as_object(message.get("user_profile"))) for _, message in items)
    names = {user: name for user, p in profiles if (name := p.get("real_name") or p.get("display_name"))}

    def written_out(markup: re.Match[str]) -> str:
        sign, target, label = markup.groups()
        if not sign:
            return f"{label} ({target})" if label and not target.endswith(label) else label or target
        return f"{'#' if sign == '#' else '@'}{str(names.get(target) or label or target).lstrip('@')}"

    spoken = _spoken(items, [item for item in items if item[1].get("subtype") in _SLACK_SPEECH])
    for where, message in _oldest_first(spoken, "ts"):
        user, text = message.get("user"), message.get("text")
        is_bot = message.get("bot_id") or message.get("subtype") == "bot_message" or user == "USLACKBOT"
        bot_name = message.get("username") or as_object(message.get("bot_profile")).get("name")
        yield Found(
            where=where,
            content=unescape(_SLACK_MARKUP.sub(written_out, text)) if isinstance(text, str) else text,
            role="assistant" if is_bot else None,
            name=bot_name if is_bot else names.get(str(user)) or user or UNKNOWN_SENDER,
            timestamp=message.get("ts"),
        )


def is_discord(message: dict[str, Any]) -> bool:
    author = as_object(message.get("author"))
    has_account = bool(author.keys() & {"username", "isBot"}) and "role" not in author
    return has_account and message.keys() >= {"id", "content", "timestamp"}


def discord_messages(items: Items) -> Iterator[Found]:
    people = (as_object(p) for _, message in items for p in [*as_list(message.get("mentions")), message.get("author")])
    names = {str(person.get("id")): _discord_name(person) for person in people}

    def written_out(markup: re.Match[str]) -> str:
        return markup[2] or f"@{names.get(markup[1], markup[1])}"

    spoken = _spoken(items, [item for item in items if item[1].get("type") in _DISCORD_SPEECH])
    for where, message in _oldest_first(spoken, "id"):
        author, text = as_object(message.get("author")), message.get("content")
        yield Found(
            where=where,
            content=_DISCORD_MARKUP.sub(written_out, text) if isinstance(text, str) else text,
            role="assistant" if author.get("bot") or author.get("isBot") or message.get("webhook_id") else None,
            name=_discord_name(author),
            timestamp=without_zone(message.get("timestamp")),
            id=message.get("id"),
            session_id=message.get("channel_id"),
        )


def _discord_name(person: dict[str, Any]) -> object:
    return person.get("global_name") or person.get("name") or person.get("username") or UNKNOWN_SENDER


def _spoken(items: Items, spoken: Items) -> Items:
    if notices := len(items) - len(spoken):
        note(f"Passed over the chat's notices ({notices:,}), such as who joined or called.")
    return spoken


def _oldest_first(items: Items, key: str) -> Items:
    """Sorted by a number that is written as text. The APIs give the newest first."""
    return sorted(items, key=lambda item: str(item[1].get(key)).zfill(32))
