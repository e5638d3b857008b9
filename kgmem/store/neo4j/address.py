"""What a Neo4j URL says, and whom to log in as."""

import os
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from kgmem.errors import InputError
from kgmem.store.neo4j.local import LocalNeo4j

_DEFAULT_USER = "neo4j"


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    uri: str
    """Without credentials or database: what the driver takes, and what errors may show."""
    database: str | None
    auth: tuple[str, str] | None = field(repr=False)
    auth_source: str


def read_address(url: str, auth: tuple[str, str] | None) -> Address:
    scheme, _, rest = url.partition("://")
    # Split by hand, so that a password with an unescaped "/", "#" or "@" is never shown as the host.
    userinfo, _, location = rest.rpartition("@")
    try:
        parts = urlsplit(f"{scheme}://{location}")
        readable = bool(parts.hostname) and parts.port != 0
    except ValueError:
        readable = False
    if not readable:
        raise InputError("The Neo4j URL has no readable host and port. Write it like neo4j://host:7687/database.")
    if "password" in parts.query.lower():
        raise InputError("Neo4j takes no password in a URL's query. Set KGMEM_NEO4J_PASSWORD instead.")
    uri = f"{parts.scheme}://{parts.netloc}" + (f"?{parts.query}" if parts.query else "")
    auth, source = _credentials(auth, userinfo, uri)
    return Address(uri=uri, database=unquote(parts.path.strip("/")) or None, auth=auth, auth_source=source)


def _credentials(auth: tuple[str, str] | None, userinfo: str, uri: str) -> tuple[tuple[str, str] | None, str]:
    if auth is not None:
        if not (isinstance(auth, tuple | list) and len(auth) == 2 and all(isinstance(s, str) for s in auth)):
            raise InputError("auth must be a pair of strings: (user, password).")
        return (auth[0], auth[1]), "`auth`"
    user, colon, password = userinfo.partition(":")
    user = unquote(user)
    if colon:
        return (user or _DEFAULT_USER, unquote(password)), "the URL"
    for user_variable, password_variable in (
        ("KGMEM_NEO4J_USER", "KGMEM_NEO4J_PASSWORD"),
        ("NEO4J_USERNAME", "NEO4J_PASSWORD"),
    ):
        if secret := os.environ.get(password_variable):
            return (user or os.environ.get(user_variable) or _DEFAULT_USER, secret), password_variable
    local = LocalNeo4j()
    if (running := local.status()) and running.serves(uri):
        return local.auth, str(local.password_file)
    return None, ""
