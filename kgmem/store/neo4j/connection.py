"""A connection to the server: opening it, its format, and its errors."""

import random
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from neo4j import READ_ACCESS, WRITE_ACCESS, Driver, GraphDatabase, Query, Session, Transaction
from neo4j.exceptions import (
    AuthError,
    ClientError,
    ConfigurationError,
    DriverError,
    IncompleteCommit,
    Neo4jError,
    ServiceUnavailable,
    SessionExpired,
    TransactionError,
)

from kgmem import forks
from kgmem.errors import InputError, StoreError
from kgmem.store.neo4j.address import Address
from kgmem.store.neo4j.inspection import plain_result
from kgmem.store.neo4j.interrupts import uninterrupted
from kgmem.store.neo4j.nodes import native
from kgmem.store.neo4j.statements import migrations, statement
from kgmem.store.protocol import NESTED, T

OLDEST_SERVER = (5, 26)
TRANSACTION_SECONDS = 600
_CONNECT_SECONDS = 5
_ACQUIRE_SECONDS = 30
_ATTEMPTS = 8

# By the end of a status code. The server's own message is never shown, since it can quote a value.
_FIXES = {
    "DatabaseNotFound": "It has no such database. Check the URL's path, or leave it out for the default one.",
    "DatabaseUnavailable": "The database is starting or has stopped. Try again, or see the server's log.",
    "CredentialsExpired": "The password must be changed first. Log in once with Neo4j Browser.",
    "AuthenticationRateLimit": "There were too many wrong passwords. Check it, and wait a few seconds.",
    **dict.fromkeys(
        ("Forbidden", "ForbiddenOnReadOnlyDatabase", "WriteOnReadOnlyAccessDatabase", "AccessMode"),
        "This call needs an account and a database that may write. The first connection also creates indexes.",
    ),
    "BookmarkTimeout": "This server lags behind. Try again, or if the database was restored, open a new Memory.",
    "ConstraintCreationFailed": "Nodes of yours share a label, user_id and id. Give kgmem a database of its own.",
    "NotALeader": "This member of the cluster takes no writes. Use a neo4j:// URL, which finds the leader.",
    "MemoryPoolOutOfMemoryError": "Nothing was written. Write less at once, or give the server more heap.",
    **dict.fromkeys(
        ("TransactionTimedOutClientConfiguration", "TransactionTimedOut", "LockClientStopped", "Terminated"),
        "The transaction, or its wait for this user's lock, took too long or was stopped. "
        "Nothing was written. Try again.",
    ),
}
_REFUSED_WRITES = (
    "Forbidden",
    "ForbiddenOnReadOnlyDatabase",
    "WriteOnReadOnlyAccessDatabase",
    "AccessMode",
    "NotALeader",
)

Rows = list[list[Any]]


class ReadOnlyError(StoreError):
    """This account or this server takes no writes."""


class _ThreadState(threading.local):
    session: Session | None = None
    """That of the thread's open transaction."""


class Connection:
    """Reads may go to a cluster's followers. Bookmarks make each see all that this process has written or read.

    Each session borrows a driver for itself, since closing the driver is the only way to drop a connection that an
    interrupt has left in mid-message.
    """

    def __init__(self, address: Address) -> None:
        self.address = address
        self._database = address.database
        self._closed = False
        self._bookmarks = GraphDatabase.bookmark_manager()
        self._lock = forks.lock()
        self._idle: list[Driver] = []
        self._thread = _ThreadState()
        forks.before(self, Connection._disconnect)
        try:
            with self.explained():
                self._check_server()
                _retried(self._migrate, _lost_race)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._closed = True
        self._disconnect()

    def read(self, text: str, **parameters: Any) -> Rows:
        """The rows of a statement, from any member of a cluster, in a transaction of its own and one round trip."""
        return self._run(READ_ACCESS, text, parameters)

    def write(self, text: str, **parameters: Any) -> Rows:
        """Likewise from the leader. The statement must be safe to repeat."""
        return self._run(WRITE_ACCESS, text, parameters)

    def inspect(self, query: str, parameters: dict[str, Any]) -> list[dict[str, Any]]:
        """The rows of a person's own query, from a read transaction that is never committed."""

        def attempt() -> list[dict[str, Any]]:
            with self._session(READ_ACCESS) as session:
                transaction = session.begin_transaction(timeout=TRANSACTION_SECONDS)
                try:
                    return [plain_result(dict(row)) for row in transaction.run(query, native(parameters))]
                except ClientError as error:
                    if (error.code or "").endswith(("AccessMode", "Forbidden")):
                        raise InputError(f"Cypher runs read-only here. {error.message}") from None
                    if (error.code or "").startswith(("Neo.ClientError.Statement", "Neo.ClientError.Procedure")):
                        raise InputError(f"Neo4j cannot run the query: {error.message}") from None
                    raise
                except (TypeError, ValueError, OverflowError) as error:
                    raise InputError(f"A parameter or a result has no counterpart in Cypher: {error}") from None

        with self.explained():
            return _retried(attempt, _passing)

    @contextmanager
    def transaction(self, first: str, parameters: dict[str, Any]) -> Iterator[tuple[Transaction, list[dict[str, Any]]]]:
        """A transaction and the rows of its first statement. Rolls back unless the caller commits."""

        def begin() -> tuple[Transaction, list[dict[str, Any]]]:
            with ExitStack() as attempt:
                session = self._thread.session = attempt.enter_context(self._session(WRITE_ACCESS))
                transaction = session.begin_transaction(timeout=TRANSACTION_SECONDS)
                rows = [dict(row) for row in transaction.run(first, parameters)]
                stack.push(attempt.pop_all())
                return transaction, rows

        with self.explained():
            # An interrupt at the edge of a `with` skips its exit for as long as the exception is kept.
            if self._thread.session:
                uninterrupted(self._thread.session.close)
            with ExitStack() as stack:
                yield _retried(begin, _passing)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns the driver's errors into ones that name the server and the fix."""
        try:
            yield
        except (Neo4jError, DriverError) as error:
            refused = isinstance(error, Neo4jError) and (error.code or "").endswith(_REFUSED_WRITES)
            kind = ReadOnlyError if refused else StoreError
            raise kind(f"Cannot use Neo4j at {self.address.uri}: {self._cause(error)}") from None

    def _run(self, access_mode: str, text: str, parameters: dict[str, Any]) -> Rows:
        def attempt() -> Rows:
            with self._session(access_mode) as session:
                return session.run(Query(text, timeout=TRANSACTION_SECONDS), parameters).values()

        with self.explained():
            return _retried(attempt, _passing)

    @contextmanager
    def _session(self, access_mode: str) -> Iterator[Session]:
        driver, session, in_step = self._borrowed(), None, False
        try:
            # A result comes whole, in one round trip.
            session = driver.session(
                database=self._database,
                default_access_mode=access_mode,
                bookmark_manager=self._bookmarks,
                fetch_size=-1,
            )
            try:
                yield session
            except Exception as error:
                if isinstance(error, ServiceUnavailable | SessionExpired):
                    self._disconnect()
                uninterrupted(session.close)
                in_step = True
                raise
            uninterrupted(session.close)
            in_step = True
        finally:
            if self._thread.session is session:
                self._thread.session = None
            with self._lock:
                if in_step and not self._closed:
                    self._idle.append(driver)
                else:
                    driver.close()

    def _borrowed(self) -> Driver:
        with self._lock:
            if self._closed:
                raise StoreError("This memory is closed. Open a new Memory.")
            if self._idle:
                return self._idle.pop()
        return GraphDatabase.driver(
            self.address.uri,
            auth=self.address.auth,
            connection_timeout=_CONNECT_SECONDS,
            connection_acquisition_timeout=_ACQUIRE_SECONDS,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )

    def _disconnect(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _cause(self, error: Neo4jError | DriverError) -> str:
        if isinstance(error, AuthError):
            if self.address.auth is None:
                return "it needs a password. Set KGMEM_NEO4J_PASSWORD, or pass auth=(user, password)."
            return (
                f"it refused the user and password from {self.address.auth_source}. Correct them there. "
                "On Aura the user may be the instance's id, and not neo4j."
            )
        if isinstance(error, Neo4jError):
            fix = _FIXES.get((error.code or "").rpartition(".")[2], "See the server's debug.log.")
            return f"{error.code}. {fix}"
        if isinstance(error, IncompleteCommit):
            return "the connection broke during a commit. The write is there whole or not at all. Repeat it."
        if isinstance(error, TransactionError):
            return NESTED
        if isinstance(error, ConfigurationError):
            return f"{str(error).rstrip('.')}. Check the URL and the server's version."
        return (
            f"it does not answer ({_root_cause(error)}). Check that it is running (`kgmem neo4j start` runs "
            "a local one), that this is its Bolt port, and that the scheme has +s only if it uses TLS."
        )

    def _check_server(self) -> None:
        with self._session(READ_ACCESS) as session:
            try:
                result = session.run(statement("server_version"))
                [[version]] = result.values()
            except (ValueError, OSError) as error:
                # Older drivers raise these for a host name that does not resolve.
                raise ServiceUnavailable(str(error)) from None
            # A session that names no database spends a round trip on asking for the default one.
            self._database = result.consume().database
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_SERVER:
            raise StoreError(
                f"The server at {self.address.uri} is Neo4j {version}. "
                f"Upgrade it to {_written(OLDEST_SERVER)} or later."
            )

    def _migrate(self) -> None:
        known = migrations()
        [[found]] = self.read(statement("format"))
        if found > len(known):
            raise StoreError(
                f"The graph at {self.address.uri} has format {found}, from a newer kgmem; this one reads "
                f"up to {len(known)}. Upgrade kgmem. The graph was left untouched."
            )
        for number, migration in enumerate(known[found:], found + 1):
            with self._session(WRITE_ACCESS) as session:
                transaction = session.begin_transaction(timeout=TRANSACTION_SECONDS)
                for text in migration:
                    transaction.run(text).consume()
                uninterrupted(transaction.commit)
            self.write(statement("await_indexes"), seconds=TRANSACTION_SECONDS)
            self.write(statement("record_format"), format=number)


def _retried(action: Callable[[], T], may_pass: Callable[[Exception], bool]) -> T:
    disconnected = False
    for attempt in range(_ATTEMPTS - 1):
        try:
            return action()
        except (ServiceUnavailable, SessionExpired):
            # The first failure may be a pooled connection to a server that has since restarted.
            if disconnected:
                raise
            disconnected = True
        except Neo4jError as error:
            if not may_pass(error):
                raise
            time.sleep(random.uniform(0, 0.05 * 2**attempt))
    return action()


def _passing(error: Exception) -> bool:
    """Whether the error is transient: a clash with another transaction, or a cluster's new leader."""
    causes = ("DeadlockDetected", "EntityNotFound", "Outdated", "NotALeader")
    return isinstance(error, Neo4jError) and (error.code or "").endswith(causes)


def _lost_race(error: Exception) -> bool:
    """Whether to retry a migration. `IF NOT EXISTS` does not cover an index that another process is creating."""
    return _passing(error) or (isinstance(error, Neo4jError) and ".Schema." in (error.code or ""))


def _root_cause(error: BaseException) -> str:
    while error.__cause__ is not None or isinstance(error, BaseExceptionGroup):
        error = error.__cause__ or error.exceptions[-1]  # type: ignore[attr-defined]
    return (str(error) or type(error).__name__).splitlines()[0]


def _written(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
