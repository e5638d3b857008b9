"""What `kgmem.store.protocol` promises, on SQLite and on Neo4j."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest

from kgmem.errors import StoreError
from kgmem.model import Claim, Entry, Episode, Fact, Semantic, Sizes, Vector
from kgmem.store import open_store
from kgmem.store.codec import encode
from kgmem.store.protocol import NO_HEAD, SHARED
from tests.store.records import AT, claim, entry, episode, everything, fact, put

ODD = datetime(1969, 7, 20, 20, 17, 40, 123456, timezone(-timedelta(hours=3, minutes=30)))
LOCAL_MEAN_TIME = datetime(1890, 1, 1, tzinfo=timezone(-timedelta(minutes=36, seconds=45)))
FAR = datetime(8999, 12, 31, 23, 59, 59, 999999, timezone(timedelta(hours=23)))
TEXT = "'}) DETACH DELETE n // \"; DROP TABLE records; \\u0041 $user_id %_* 我住在杭州 👩‍👩‍👧\r\n\t"

EVERY_KIND = [
    episode("x", 3, name="Zoë", text=TEXT * 5000, said_at=ODD, tags=("a", TEXT), pending=True),
    claim(
        "x",
        episode_id="x",
        object=TEXT,
        start=LOCAL_MEAN_TIME,
        end=FAR,
        amount=Decimal("4.50"),
        span=(2, 9),
        confidence=0.1 + 0.2,
        slot="a/b",
    ),
    fact(
        "x",
        TEXT * 500,
        valid_from=None,
        valid_to=ODD,
        amount=Decimal("123456789012345678901234567890.000000001"),
        affirmed_at=(LOCAL_MEAN_TIME, ODD, AT),
        sources=("x",),
        slot="a/b",
    ),
    Semantic(id="x", kind="total", text="", data={"n": [1, 2.5, None, {"deep": True}], "big": 2**70}),
    Vector(id="x", rows=2, data=bytes(range(256)) * 6),
    Entry(id="x", value={"": TEXT}, recorded_at=FAR, cites=("x",)),
]


@pytest.fixture
def store(store_url):
    with closing(open_store(store_url)) as opened:
        yield opened


def ids(records):
    return sorted(record.id for record in records)


def test_sizes_count_all_users_and_no_marker(store):
    assert store.sizes() == Sizes(users=0, messages=0, facts=0, pending=0)
    said = [episode("a", 0, pending=True), episode("b", 1, text='"pending":true "erased":true')]
    put(store, *said, episode("c", 2, text="", erased=True), fact("f", "Oslo"))
    for user_id, record in (("bo", episode("a", 0)), (SHARED, EVERY_KIND[-1])):
        with store.write(user_id) as writer:
            writer.put([record])
    assert store.sizes() == Sizes(users=2, messages=3, facts=1, pending=1)


def test_records_come_back_exactly_in_another_connection(store, store_url):
    put(store, *EVERY_KIND)
    with closing(open_store(store_url)) as other:
        found = everything(other)
    assert found == EVERY_KIND
    # Equality overlooks a time's offset and an amount's trailing zeros.
    assert [encode(record) for record in found] == [encode(record) for record in EVERY_KIND]


def test_the_longest_ids_fit(store):
    long = "😀" * 256
    records = [episode(long, session_id=long), claim(long, episode_id=long), entry("😀" * 600)]
    put(store, *records, user=long)
    assert everything(store, long) == records


def test_reading_an_unknown_user_creates_nothing(store):
    with store.read("ada") as reader:
        assert reader.head == NO_HEAD
        assert reader.get(Fact, ["f"]) == reader.tail("s", 5) == reader.entries("") == []
    assert store.users() == []
    assert store.heads(["ada"]) == [NO_HEAD]
    assert store.heads([]) == []


def test_each_write_commits_the_head_that_it_announced(store):
    first, second = put(store, episode("a")), put(store, episode("b", 1))
    assert first.epoch == second.epoch != ""
    assert 0 < first.revision < second.revision
    assert store.heads(["bo", "ada", "ada"]) == [NO_HEAD, second, second]
    with store.read("ada") as reader:
        assert reader.head == second


def test_a_write_that_changes_nothing_leaves_no_trace(store):
    head = put(store, episode("a"))
    for user in ("ada", "bo"):
        with store.write(user) as writer:
            writer.put([])
            writer.delete(Episode, ["absent"])
    assert store.heads(["ada", "bo"]) == [head, NO_HEAD]
    assert store.users() == ["ada"]


def test_an_exception_undoes_the_whole_write(store):
    head = put(store, episode("a"))
    with pytest.raises(KeyError), store.write("ada") as writer:
        writer.put([episode("b", 1)])
        assert ids(writer.since(Episode)) == ["a", "b"]
        writer.delete(Episode, ["a"])
        writer.renew_epoch()
        raise KeyError
    assert everything(store) == [episode("a")]
    assert store.heads(["ada"]) == [head]


def test_a_writer_reads_its_own_writes(store):
    put(store, claim("old", slot="a", episode_id="m"), episode("gone"))
    with store.write("ada") as writer:
        writer.put([claim("new", slot="a", episode_id="m"), claim("old", slot="b")])
        assert ids(writer.in_slots(Claim, ["a"])) == ids(writer.claims_from(["m"])) == ["new"]
        writer.put([episode("m", 1), episode("brief", 2), entry("pin:1")])
        writer.delete(Episode, ["gone", "brief"])
        assert ids(writer.tail("s", 9)) == ["m"]
        assert ids(writer.entries("pin:")) == ["pin:1"]
        writer.put([episode("gone", text="back")])
    with store.read("ada") as reader:
        assert reader.tail("s", 9) == [episode("gone", text="back"), episode("m", 1)]


def test_put_replaces_the_whole_record_and_the_last_one_wins(store):
    put(store, fact("f", valid_to=AT, qualifier="green"))
    put(store, fact("f", "coffee"), fact("f", "cocoa"))
    assert everything(store) == [fact("f", "cocoa")]


def test_get_gives_each_record_that_exists_once(store):
    put(store, episode("a"), episode("A", 1), fact("b"))
    with store.read("ada") as reader:
        assert reader.get(Episode, iter(["a", "b", "a"])) == [episode("a")]
        assert reader.get(Episode, []) == []


def test_since_gives_what_was_last_written_after_a_revision(store):
    first = put(store, episode("a"), episode("b", 1))
    second = put(store, episode("b", 1, text="edited"), episode("c", 2))
    with store.read("ada") as reader:
        assert ids(reader.since(Episode, first.revision)) == ["b", "c"]
        assert reader.since(Episode, second.revision) == []


@pytest.mark.parametrize(("kind", "make"), [(Claim, claim), (Fact, fact)])
def test_slots_are_found_by_literal_prefix(store, kind, make):
    put(store, *(make(slot, slot=slot) for slot in ("a/1", "a/2", "ab/1", "A/1", "b/1")))
    with store.read("ada") as reader:
        assert ids(reader.in_slots(kind, ["a/", "a/1", "b/1"])) == ["a/1", "a/2", "b/1"]
        assert len(reader.in_slots(kind, [""])) == 5
        assert reader.in_slots(kind, ["%", "_", "*"]) == reader.in_slots(kind, []) == []


def test_claims_are_found_by_their_message(store):
    put(store, claim("1", episode_id="a"), claim("2", episode_id="a"), claim("3", episode_id="b"), claim("4"))
    with store.read("ada") as reader:
        assert ids(reader.claims_from(["a", "a", "absent"])) == ["1", "2"]


def test_entries_are_found_by_prefix_and_revision(store):
    first = put(store, entry("pin:a"), entry("pin:😀"), entry("pins:b"))
    put(store, entry("pin:c"), entry("alias:d"))
    with store.read("ada") as reader:
        assert ids(reader.entries("pin:")) == ["pin:a", "pin:c", "pin:😀"]
        assert ids(reader.entries("pin:", first.revision)) == ["pin:c"]
        assert len(reader.entries("")) == 5


def test_tail_is_the_end_of_one_session_in_order(store):
    put(store, *(episode(f"m{n}", n, erased=n == 10) for n in (9, 11, 0, 10, 2)), episode("o", 50, session_id="t"))
    with store.read("ada") as reader:
        assert [found.position for found in reader.tail("s", 3)] == [9, 10, 11]
        assert [found.position for found in reader.tail("s", 9, before=9)] == [0, 2]
        assert reader.tail("s", 9, before=0) == reader.tail("s", 0) == reader.tail("absent", 9) == []


def test_a_deletion_or_a_new_epoch_alone_is_a_write(store):
    first = put(store, episode("a"), fact("a"))
    with store.write("ada") as writer:
        writer.delete(Fact, ["a"])
    assert everything(store) == [episode("a")]
    with store.write("ada") as writer:
        writer.renew_epoch()
    assert store.heads(["ada"]) == [writer.head]
    assert writer.head.epoch != first.epoch
    assert writer.head.revision == first.revision + 2


def test_users_share_nothing_and_are_deleted_alone(store):
    heads = {user: put(store, *EVERY_KIND[1:], episode("m", text=user), user=user) for user in ("bo", "ada", SHARED)}
    assert store.users() == ["ada", "bo"]
    kept = everything(store, "bo")
    for _ in range(2):
        store.delete_user("ada")
        store.purge()
    assert store.users() == ["bo"]
    assert store.heads(["ada", "bo", SHARED]) == [NO_HEAD, heads["bo"], heads[SHARED]]
    assert everything(store, "bo") == kept
    assert put(store, episode("new")).epoch != heads["ada"].epoch
    assert everything(store) == [episode("new")]


def test_more_records_than_one_batch(store):
    episodes = [episode(f"m{n}", n) for n in range(2100)]
    put(store, *episodes)
    with store.write("ada") as writer:
        assert len(writer.get(Episode, ids(episodes))) == 2100
        writer.delete(Episode, ids(episodes[1:]))
    assert everything(store) == episodes[:1]


def test_racing_first_writers_lose_no_update(store, store_url):
    start = threading.Barrier(4)

    def count(own):
        with closing(open_store(store_url)) as other:
            start.wait()
            for _ in range(5):
                with (other if own else store).write("ada") as writer:
                    [seen] = writer.get(Entry, ["count"]) or [entry("count", n=0)]
                    writer.put([replace(seen, value={"n": seen.value["n"] + 1})])

    with ThreadPoolExecutor() as pool:
        list(pool.map(count, [True, True, False, False]))
    assert everything(store) == [entry("count", n=20)]
    assert store.heads(["ada"])[0].revision == 20


@pytest.mark.parametrize("before", [[], [episode("a")]], ids=["unknown user", "known user"])
def test_a_snapshot_sees_all_of_a_write_that_began_after_it_or_none(store, store_url, before):
    def look(reader):
        episodes = ids(reader.since(Episode))
        writes[:] = writes or [pool.submit(put, other, episode("b", 1), fact("b"))]
        wait(writes, 0.3)
        return episodes, ids(reader.since(Fact))

    put(store, *before)
    with closing(open_store(store_url)) as other, ThreadPoolExecutor() as pool:
        writes = []
        assert store.snapshot("ada", look) in ((ids(before), []), ([*ids(before), "b"], ["b"]))
        writes[0].result()
    assert ids(everything(store)) == [*ids(before), "b", "b"]


def test_writes_that_race_a_deletion_are_whole_or_gone(store, store_url):
    def write(name):
        for n in range(12):
            put(store, episode(f"{name}{n}", n, session_id=name), fact(f"{name}{n}"))
            assert store.snapshot("ada", lambda reader: ids(reader.since(Episode)) == ids(reader.since(Fact)))

    with closing(open_store(store_url)) as other, ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, name) for name in "ab"]
        for _ in range(8):
            other.delete_user("ada")
        for writer in writers:
            writer.result()
    with store.read("ada") as reader:
        assert len(reader.since(Episode)) == len(reader.since(Fact)) == reader.head.revision


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.users()
