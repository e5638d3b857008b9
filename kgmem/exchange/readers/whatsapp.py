"""WhatsApp's "Export chat", which is written in the phone's language and has notices among its messages."""

import re
from dataclasses import replace

from kgmem.exchange.readers.found import Found, lines, note

# The mark with which an iPhone starts what the app wrote, and not a person.
_APP = "\u200e"
_TIME = (
    r"(?:\d{1,4}(?:[./-]\s?\d{1,4}){2}|\d{4}年\d\d?月\d\d?日)[^\d\]]{1,16}"
    r"\d\d?(?:[:.]|\sh\s)\d\d(?:[:.]\d\d)?[^\d\]:-]{0,20}?"
)
_STAMP = re.compile(rf"[\u200e\u200f]*(?:(?P<android>{_TIME})\s[-–]\s|\[(?P<iphone>{_TIME})\]\s)")
# What other transcripts have and WhatsApp never writes: an ISO time without seconds in brackets, and such labels.
_OTHER_STAMP = re.compile(r"\[\d{4}-\d\d-\d\d[ T]\d\d:\d\d\]")
_OTHER_LABEL = re.compile(r"[*#]|[^\W\d]+(?: said:|:\S)")
_SENDER = re.compile(r"([^:：]{1,100}?(?::\S[^:]{0,40}?)?)(?::(?:\s|$)|：)")
_QUOTE = re.compile(r"[\"“”„«»]")
_NOTICE_WORDS = re.compile(r" (?:changed (?:the|this|their) |created (?:the )?group|pinned a message)")
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_EDITED = re.compile(
    r" ?<(?=[^<>]*(?:\bedit|bearbeitet|modifi|bewerkt|muokat|redig|edytow|düzenlen|измен|编辑|編輯|編集|수정))"
    r"[^<>=]{4,60}>\Z"
)
_ATTACHED = re.compile(r"\A\u200e?[^\n]{1,200}\.\w{2,5} \([^\d()\n]{4,30}\)$", re.MULTILINE)
_FILE_NAME = re.compile(r"-WA\d+\.|file attached|adjunto|anexado|angehängt|fichier joint|allegato|附件")
_PLACEHOLDER = re.compile(
    r"<(?=[^<>]*[ \u0080-\uffff])[^\W\d][^<>=\n]{1,80}>|null|location: https://maps\.\S+|live location shared"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted|Missed (?:group )?(?:voice|video) call"
    r"|(?:Waiting for this message|This message was deleted|You deleted this message"
    r"|Se eliminó este mensaje|Este mensaje fue eliminado|Eliminaste este mensaje"
    r"|Mensagem apagada|Es[st]a mensagem foi apagada|Você apagou es[st]a mensagem"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    r"|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    r"|Dit bericht is verwijderd|(?:U hebt|Je hebt) dit bericht verwijderd"
    r"|Tämä viesti poistettiin|Poistit tämän viestin"
    r"|Данное сообщение удалено|Вы удалили данное сообщение|Pesan ini (?:telah )?dihapus|Bu mesaj silindi"
    r"|(?:这条消息|此消息|此訊息)已(?:被?删除|刪除)|你已?[删刪]除了?(?:这条消息|此消息|此訊息))[.。]?"
)


def is_stamped(line: str) -> bool:
    stamp = _STAMP.match(line)
    return bool(stamp and not _OTHER_STAMP.match(line) and not _OTHER_LABEL.match(line, stamp.end()))


def read_whatsapp(text: str) -> list[Found]:
    """Each stamped line starts a message or a notice, which runs on until the next."""
    entries: list[tuple[int, re.Match[str] | None, list[str]]] = [(1, None, [])]
    for number, line in enumerate(text.split("\n"), 1):
        if stamp := _STAMP.match(line):
            entries.append((number, stamp, []))
        entries[-1][2].append(line[stamp.end() if stamp else 0 :].rstrip())
    found, notices = [], []
    for number, stamp, body in entries:
        message = stamp and _message(stamp, body, f"line {number}")
        if message and message.content:
            found.append(message)
        elif any(body):
            notices.append(number)
            # Its date may be the only one that shows whether the day comes first.
            found += [replace(message, role="system")] if message else []
    if notices:
        note(f"Passed over {lines(notices)}, with a notice, an attachment or a deleted message.")
    return found


def _message(stamp: re.Match[str], body: list[str], where: str) -> Found:
    """It has no content if no person wrote any."""
    time, sender = stamp["android"] or stamp["iphone"], _SENDER.match(body[0])
    # A notice may quote a group's name that has a colon in it.
    if sender is None or len(_QUOTE.findall(sender[1])) % 2 or _NOTICE_WORDS.search(sender[1]):
        return Found(where=where, content="", timestamp=time)
    whole = "\n".join([body[0][sender.end() :], *body[1:]]).strip()
    text = whole
    if stamp["iphone"] and (whole.startswith(_APP) or stamp[0].startswith(_APP)):
        text = whole.partition(_APP)[0]
    if (attached := _ATTACHED.match(text)) and _FILE_NAME.search(attached[0]):
        text = text[attached.end() :]
    text = _EDITED.sub("", _INVISIBLE.sub("", text)).strip()
    first, _, caption = text.partition("\n")
    return Found(
        where=where,
        content=caption.strip() if _PLACEHOLDER.fullmatch(first) else text,
        verbatim=whole.replace(_APP, ""),
        # A tilde marks a name that is not among the phone's contacts.
        name=_INVISIBLE.sub("", sender[1]).lstrip("~"),
        timestamp=time,
    )
