"""Which column or key holds which part of a message."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from kgmem.errors import InputError
from kgmem.exchange.readers.found import Found, is_blank
from kgmem.lang.segments import fold_case

# The likeliest first, in the form that `key` gives.
_NAMES = {
    "content": "content text message messagetext messagecontent body messagebody msg utterance value parts "
    "内容 消息 消息内容 文本 正文",
    "role": "role messagerole senderrole authorrole sendertype 角色",
    "name": "name speaker speakername sender sendername author authorname from username who user "
    "发言人 说话人 发送者 发送人 姓名 昵称",
    "timestamp": "timestamp datetime createdat createtime created sentat sent ts timestampms unixtime when "
    "时间戳 发送时间",
    "date": "date day 日期",
    "time": "time 时间",
    "id": "id messageid msgid uuid 消息id",
    "session_id": "sessionid session conversationid conversation threadid thread chatid 会话 会话id",
    "user_id": "userid 用户id",
}


@lru_cache(maxsize=1024)
def key(heading: str) -> str:
    """Equal for "Session ID", "session_id" and "sessionId"."""
    return re.sub(r"[\W_]+", "", fold_case(heading))


class Fields:
    """Maps headings to fields, by the usual names unless the caller chose a field's heading."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        for field in chosen.keys() - _NAMES.keys():
            raise InputError(f"--field cannot set {field!r}. Use one of: {', '.join(_NAMES)}.")
        self.chosen = {field: key(heading) for field, heading in chosen.items()}
        self._ranks = {
            name: (field, rank)
            for field, names in _NAMES.items()
            for rank, name in enumerate(names.split())
            if field not in chosen
        } | {name: (field, 0) for field, name in self.chosen.items()}

    def among(self, headings: Iterable[str]) -> dict[str, list[str]]:
        """The headings that may hold each field, the likeliest first."""
        ranked = sorted((self._ranks[key(h)], h) for h in headings if key(h) in self._ranks)
        candidates: dict[str, list[str]] = {}
        for (field, _), heading in ranked:
            candidates.setdefault(field, []).append(heading)
        return candidates


def message(values: Mapping[str, object], where: str) -> Found:
    """A message from its values by field. A date and a time of day may stand apart."""
    given = {field: value for field, value in values.items() if field == "content" or not is_blank(value)}
    if "name" in values and "name" not in given and "role" not in values:
        given["name"] = ""
    day, clock = given.pop("date", None), given.pop("time", None)
    whole = given.get("timestamp") or clock
    if day and whole and re.fullmatch(r"\D{0,3}\d{1,2}[:.][\d:.,+-]+\D{0,6}", str(whole)):
        given["timestamp"] = f"{day} {whole}"
    else:
        given["timestamp"] = next((v for v in (given.get("timestamp"), clock, day) if v is not None), None)
    return Found(where=where, verbatim=None, chat=None, **{"content": None, **given})
