"""Whatever the input, a reader gives messages that can be stored, or an InputError."""

import io
import json
import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kgmem import InputError
from kgmem.engine.settings import Settings
from kgmem.exchange.readers import read_dialogue
from kgmem.ingest.messages import read_messages
from kgmem.lang import find_times
from kgmem.time.instants import read_instant, read_recurrence
from tests.readers.test_exports import LOG
from tests.readers.test_json import ANTHROPIC, OPENAI, chatgpt, zipped
from tests.readers.test_tables import CHINESE, CLEAN

SAMPLES = Path(__file__).parent / "files"
fuzz = settings(
    max_examples=int(os.environ.get("KGMEM_FUZZ_EXAMPLES", "100")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def strung(pieces, joint="", size=10):
    return st.lists(st.sampled_from(pieces.split("|")), max_size=size).map(joint.join)


STAMPS = strung(
    "2024|0001|9999|06|13|31|0|99|-|/|.|:| |T|Z|+|+99:99|-23:59|E|e9|PM|Jun|UTC|CST|"
    "年|月|日|点|下午|²|٣|,|(|)|W|"
    "2024-06-01|9999-12-31T23:59|0001-01-01T00:00|01/02/24|09:30|1717234200|nan|inf|\0"
)
KEY_NAMES = """role content name id timestamp date time session_id user_id type data kwargs messages mapping
chat_messages current_node parent message author parts text sender uuid created_at create_time
from from_id ts user subtype mentions parentUuid parent_message_uuid chats list attachment verbatim kind refusal"""
KEYS = st.sampled_from(KEY_NAMES.split())
WORDS = st.sampled_from(["user", "ai", "text", "HumanMessage", "a", "", "\ud800", "x" * 300])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | WORDS | STAMPS
JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4), max_leaves=8
)
CLAUDE = [{"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "text": "Hi", "created_at": "2024-06-01"}]}]
DOCUMENTS = [OPENAI, {"id": "c", "messages": ANTHROPIC}, chatgpt(), CLAUDE, LOG]
DOCUMENTS += [json.loads(path.read_bytes()) for path in sorted(SAMPLES.glob("*.json"))]
FILES = [
    CLEAN.encode(),
    CLEAN.encode("utf-16"),
    CHINESE.encode("gbk"),
    b"Date: 2024-06-01\n[09:30] Teo: Hello\nmore\n6/22/24, 9:30 PM - Bot: Hi",
    (SAMPLES / "whatsapp_android.txt").read_bytes(),
    (SAMPLES / "chatgpt_portal.zip").read_bytes(),
    json.dumps(OPENAI).encode(),
    zipped(**{"conversations.json": json.dumps(CLAUDE)}),
]


def read(data, **options):
    try:
        messages = read_dialogue(io.BytesIO(data), timezone="Asia/Shanghai", **options)
    except InputError as error:
        str(error).encode()
    else:
        assert len(read_messages(messages, Settings())[0]) == len(messages) > 0


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@fuzz
@given(
    st.sampled_from(FILES),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 3), st.binary(max_size=3)), max_size=4),
)
def test_damaged_files(data, edits):
    for at, cut, insert in edits:
        data = data[: at % len(data)] + insert + data[at % len(data) + cut :]
    read(data)


@fuzz
@given(st.sampled_from(DOCUMENTS), st.integers(0, 999), JSON, st.none() | KEYS)
def test_documents_with_a_wrong_value(document, at, value, new_key):
    document = json.loads(json.dumps(document))
    spots = list(places(document))
    holder, key = spots[at % len(spots)]
    holder[new_key if new_key and isinstance(holder, dict) else key] = value
    read(json.dumps(document).encode())


@fuzz
@given(JSON)
def test_any_json(value):
    read(json.dumps(value).encode(), format="json")


@fuzz
@given(strung('role|content|date|id|user|Teo|AI|,|;|\t|"|\n|\n|: |[|]| |09:30|2024-06-01|**|```|\0|：', size=25))
def test_any_table_or_transcript(text):
    for kind in (None, "csv", "transcript"):
        read(text.encode(), format=kind)


@fuzz
@given(STAMPS, STAMPS)
def test_any_timestamp(first, second):
    read(f"time\ttext\n{first}\tHello".encode())
    read(f"time\ttext\n{first}\tHello\n{second}\tHello\n2024-06-01\tBye".encode())
    with suppress(InputError):
        assert read_instant(first, ZoneInfo("Pacific/Apia"), name="at").astimezone(UTC).tzinfo


NUMBERS = "0|00|1|2|12|13|24|29|30|31|32|60|99|999|2019|9999|1.5|99999999999999999999|²|٣"
ENGLISH = strung(
    f"{NUMBERS}|a|half|two|twenty-one|few|since|for|until|by|in|on|at|from|to|and|between|"
    "ago|last|next|this|every|"
    "other|the|of|first|31st|0th|end|"
    "day|days|week|weekend|month|months|years|decades|hours|February|May|Friday|"
    "Fridays|summer|Christmas|tomorrow|night|"
    "noon|pm|25:61|9:30|2024-02-30|2/29|-|when I was|ſunday|İ|MAY|weeK",
    " ",
    7,
)
MANDARIN = strung(
    f"{NUMBERS}|我|零|一|两|十|三十|百|万|几|半|个|年|月|日|号|天|周|星期|小时|点|分|刻|上|下|这|前|后|每|隔|从|到|以来|"
    "底|初|末|去年|明天|下午|晚上|春节|中秋|农历|腊月|二月|-|/|:| ",
    size=8,
)
NOWS = st.sampled_from(
    [
        datetime(2024, 2, 29, 23, 59, tzinfo=UTC),
        datetime(2024, 3, 31, 0, 30, tzinfo=ZoneInfo("Europe/Lisbon")),
        datetime(1000, 1, 1, tzinfo=timezone(timedelta(hours=14))),
        datetime(8999, 12, 31, 23, 59, tzinfo=UTC),
    ]
)


@settings(fuzz, max_examples=3 * fuzz.max_examples)
@given(ENGLISH | MANDARIN, NOWS, st.sampled_from(["past", "future"]))
def test_time_expressions(text, now, tense):
    for mention in find_times(text, now, tense=tense):
        assert 0 <= mention.span[0] < mention.span[1] <= len(text)
        assert mention.start <= mention.end
        assert mention.recurrence is None or read_recurrence(mention.recurrence)
