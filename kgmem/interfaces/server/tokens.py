"""Access tokens. Their file holds only digests, so it cannot be used to sign in."""

import hashlib
import hmac
import json
import os
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kgmem.errors import InputError, StoreError
from kgmem.limits import checked_ids
from kgmem.resources import data_dir
from kgmem.time.instants import now

_SHORTEST = 16


@dataclass(frozen=True, slots=True, kw_only=True)
class Grant:
    """What one token allows."""

    id: str
    user_id: str | None = None
    """Whose memory a request means if it names none."""
    reads: tuple[str, ...] | None
    """The memories that it may read, or None for all."""
    writes: tuple[str, ...] | None
    """Those of them that it may also write and erase, or None for all."""
    metrics: bool = False
    created_at: str = ""
    sha256: str = field(default="", repr=False)

    @property
    def may_scrape(self) -> bool:
        return self.metrics or self.reads is None


class Tokens:
    """The tokens in a file, and the one in `KGMEM_TOKEN`, which reaches all users."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or data_dir() / "tokens.json"
        self._from_environment = _environment_grants()

    @property
    def in_use(self) -> bool:
        """Revoking the last token leaves the file, and so does not open the server to everyone."""
        return bool(self._from_environment) or self.path.exists()

    def grant_of(self, token: str) -> Grant | None:
        """Reads the file anew, so that a revoked token stops working at once in every worker."""
        sha256 = _sha256(token)
        grants = (*self._from_environment, *self.stored())
        return next((grant for grant in grants if hmac.compare_digest(grant.sha256, sha256)), None)

    def stored(self) -> list[Grant]:
        try:
            return [_stored_grant(**row) for row in json.loads(self.path.read_bytes())["tokens"]]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise StoreError(f"Cannot read the token file {self.path}: {error.strerror}.") from None
        except (ValueError, TypeError, KeyError):
            raise StoreError(f"{self.path} is not a token file. Name another with --tokens, or delete it.") from None

    def create(
        self,
        user_id: str | None = None,
        *,
        reads: Sequence[str] = (),
        writes: Sequence[str] = (),
        metrics: bool = False,
    ) -> tuple[str, Grant]:
        """A new token, which cannot be shown again. It may read what it may write, and with no limit given all."""
        writes = checked_ids(writes if user_id is None else [user_id, *writes], "the memories")
        reads = checked_ids([*writes, *reads], "the memories")
        is_limited = bool(reads) or metrics
        key = secrets.token_hex(4)
        token = f"kgm_{key}_{secrets.token_urlsafe(32)}"
        grant = Grant(
            id=key,
            user_id=user_id,
            reads=reads if is_limited else None,
            writes=writes if is_limited else None,
            metrics=metrics,
            created_at=now().isoformat(timespec="seconds"),
            sha256=_sha256(token),
        )
        with self._changing() as grants:
            grants.append(grant)
        return token, grant

    def revoke(self, id: str) -> None:
        with self._changing() as grants:
            if all(grant.id != id for grant in grants):
                raise InputError("No token has that id. `kgmem token list` shows the ids.")
            grants[:] = [grant for grant in grants if grant.id != id]

    @contextmanager
    def _changing(self) -> Iterator[list[Grant]]:
        from filelock import FileLock

        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock"):
                grants = self.stored()
                yield grants
                # A temporary file is private to its owner, and a running server never sees half of it.
                with tempfile.NamedTemporaryFile("w", dir=self.path.parent, delete=False) as file:
                    json.dump({"tokens": [asdict(grant) for grant in grants]}, file, indent=2)
                    file.flush()
                    os.fsync(file.fileno())
                Path(file.name).replace(self.path)
        except OSError as error:
            raise StoreError(f"Cannot write the token file {self.path}: {error.strerror}.") from None


def _stored_grant(**row: Any) -> Grant:
    # A token from before there were lists reaches its one user, or without one all.
    if "reads" not in row and "writes" not in row:
        row["reads"] = row["writes"] = row["user_id"]
    row |= {name: None if row[name] is None else checked_ids(row[name], name) for name in ("reads", "writes")}
    return Grant(**row)


def _environment_grants() -> list[Grant]:
    token = os.environ.get("KGMEM_TOKEN", "").strip()
    if token and (len(token) < _SHORTEST or not token.isascii()):
        raise InputError(
            f"KGMEM_TOKEN must be at least {_SHORTEST} ASCII characters. "
            "Make it longer, or unset it and run `kgmem token create`."
        )
    return [Grant(id="KGMEM_TOKEN", reads=None, writes=None, sha256=_sha256(token))] if token else []


def _sha256(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
