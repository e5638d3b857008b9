"""Opens Neo4j Browser on one user's graph: in place on Neo4j, or on a copy of an embedded store's."""

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from kgmem.catalogue import Catalogue
from kgmem.engine.core import Engine
from kgmem.entries import BROWSING, COPY
from kgmem.errors import InputError, StoreError
from kgmem.exchange.transfer import records_of, restore
from kgmem.lifecycle.retention import stabilities
from kgmem.limits import ID_CHARACTERS, checked_id
from kgmem.model import Browsed, Entry, Vector
from kgmem.resources import shipped
from kgmem.store.neo4j import Neo4jStore
from kgmem.store.neo4j.inspection import named_queries
from kgmem.store.neo4j.local import HTTP_PORT, LocalNeo4j, Running
from kgmem.store.protocol import NO_HEAD
from kgmem.text import digest
from kgmem.time.instants import now

_NOTE = COPY.id("local-neo4j")
"""In the original: tells an erasure that the copy exists."""
_MARK = BROWSING.id("copy")
"""In the copy: the only thing that lets it be overwritten or removed."""
_UNQUOTABLE = re.compile(r'["\\\x00-\x1f\x7f-\x9f]')
"""kgmem.js takes no id that holds one of these."""


def browse(engine: Engine, user_id: str, url: str | None, browser_url: str | None) -> Browsed:
    """A Browser link to the user's graph. `url` is the store's, for the command that removes a copy."""
    if engine.store.heads([checked_id(user_id, "user_id")]) == [NO_HEAD]:
        raise InputError(f"This store has no memory of {user_id!r}. `kgmem users` lists those that it has.")
    server = LocalNeo4j()
    login = f"Log in as neo4j with the password in {server.password_file}."
    if not isinstance(engine.store, Neo4jStore):
        removal, shown = _removal_command(user_id, url), copy_id(user_id)
        copied_to = put_copy(engine, user_id, server, removal)
        advice = (
            "Copied the graph to the local Neo4j. Later changes and erasures do not reach the copy.\n"
            f"  Query it:  kgmem cypher history --url {copied_to.url} --user {shlex.quote(shown)}\n"
            f"  Remove it: {removal}\n{login}"
        )
        return Browsed(local_link(copied_to, engine, user_id, shown), advice)
    address = engine.store.connection.address
    if (running := server.status()) and running.serves(address.uri):
        return Browsed(local_link(running, engine, user_id, user_id), login)
    return Browsed(
        editor_link(address.uri, address.database, user_id, browser_url),
        f"For the style and the favourites, drop the files in {shipped('cypher')} on it: "
        "browser/style.grass and queries/*.cypher.",
    )


def copy_id(user_id: str) -> str:
    """The user id of the copy. It differs, so that the copy never mixes with a real memory on the local server."""
    name = f"copy of {checked_id(user_id, 'user_id')}"
    return name if len(name) <= ID_CHARACTERS and not _UNQUOTABLE.search(name) else f"copy {digest(user_id)}"


def _removal_command(user_id: str, url: str | None) -> str:
    store = [] if url is None else ["--url", str(Path(url).expanduser().resolve())]
    return shlex.join(["kgmem", "browse", "--remove", "--user", user_id, *store])


def put_copy(engine: Engine, user_id: str, server: LocalNeo4j, removal: str) -> Running:
    """Starts the local server if need be, and replaces the user's copy there with a fresh one."""
    running = server.start()
    with closing(Neo4jStore(running.url, auth=server.auth)) as target:
        _delete_copy(target, user_id)
        # Noted first, so that no crash leaves a copy that an erasure does not know of.
        with engine.store.write(user_id) as writer:
            note = {"where": f"the local Neo4j in {server.home}", "remove": removal}
            writer.put([Entry(id=_NOTE, value=note, recorded_at=now())])
            records = [record for record in records_of(writer) if not isinstance(record, Vector)]
        restore(target, copy_id(user_id), [*records, Entry(id=_MARK, value={}, recorded_at=now())])
    return running


def remove_copy(engine: Engine, user_id: str) -> bool:
    """Removes the user's copy, and returns whether there was one. A server started for this is stopped again."""
    server, found = LocalNeo4j(), False
    checked_id(user_id, "user_id")
    if server.password_file.exists():
        was_up = server.status()
        running = was_up or server.start(0, 0)
        try:
            with closing(Neo4jStore(running.url, auth=server.auth)) as target:
                found = _delete_copy(target, user_id)
        finally:
            if not was_up:
                server.stop()
    with engine.store.write(user_id) as writer:
        # A note about another data folder's server stays true.
        notes = writer.get(Entry, [_NOTE])
        writer.delete(Entry, [note.id for note in notes if note.value["where"].endswith(str(server.home))])
    return found


def local_link(running: Running, engine: Engine, user_id: str, shown_id: str) -> str:
    """A page that styles the local Browser, fills its favourites and opens the graph of `shown_id`."""
    if running.browser_folder is None:
        raise StoreError(
            "The graph is in the local Neo4j, but Browser could not be fetched when that started. "
            f"Restart it with `kgmem neo4j stop` and `start`, or point another Browser at {running.url}."
        )
    if _UNQUOTABLE.search(shown_id):
        return editor_link(running.url, None, shown_id, running.browser_url)
    with engine.working_set(user_id) as working_set:
        _install_page(Path(running.browser_folder), stabilities(working_set))
    login = urlencode({"dbms": running.url.replace("://", "://neo4j@")})
    return f"{running.browser_url}kgmem.html?{login}#{urlencode({'user': shown_id})}"


def editor_link(uri: str, database: str | None, user_id: str, browser_url: str | None) -> str:
    """Any server's Browser, with the query for the user's graph ready in its editor."""
    host = re.sub(r":\d+$", "", urlsplit(uri).netloc)
    query = named_queries()["graph"].text.replace("$user_id", json.dumps(user_id, ensure_ascii=False))
    options = {"dbms": uri, "db": database, "cmd": "edit", "arg": query}
    given = urlencode({name: value for name, value in options.items() if value}, quote_via=quote)
    return f"{browser_url or f'http://{host}:{HTTP_PORT}/browser/'}?{given}"


def _delete_copy(target: Neo4jStore, user_id: str) -> bool:
    name = copy_id(user_id)
    with target.read(name) as reader:
        exists = reader.head != NO_HEAD
        if exists and not reader.get(Entry, [_MARK]):
            raise InputError(
                f"The local Neo4j holds a memory of {name!r} that `kgmem browse` did not make, and it was "
                "left alone. Move it with `kgmem copy`, or erase it."
            )
    target.delete_user(name)
    return exists


def _install_page(folder: Path, stability: Mapping[str, float]) -> None:
    source = shipped("cypher") / "browser"
    rules = re.findall(r"([\w.]+) \{(.*?)\n\}", (source / "style.grass").read_text(encoding="utf-8"), re.DOTALL)
    style = {selector: dict(re.findall(r"([\w-]+): '?(.+?)'?;", body)) for selector, body in rules}
    # The page is served without a login, so it names only the built-in predicates.
    days = ", ".join(f"{item.name}: {json.dumps(round(stability[item.name], 1))}" for item in Catalogue())
    favourites = {name: query.text.replace("$stability[", f"{{{days}}}[") for name, query in named_queries().items()}
    setup = {"style": style, "favourites": favourites, "graph": favourites["graph"]}
    (folder / "kgmem.json").write_text(json.dumps(setup), encoding="utf-8")
    for name in ("kgmem.html", "kgmem.js"):
        (folder / name).write_bytes((source / name).read_bytes())
