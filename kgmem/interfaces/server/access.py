"""Who may reach the server."""

from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

from kgmem.errors import InputError
from kgmem.interfaces.server.tokens import Grant, Tokens

_ANYONE = Grant(id="", reads=None, writes=None)


class Refusal(Exception):
    """A request that is turned away, with its HTTP status."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


@dataclass(slots=True)
class Access:
    tokens: Tokens
    needs_token: bool
    hosts: Collection[str] | None
    """The names besides loopback's that the Host header may have, or None for any."""

    @classmethod
    def on(cls, address: str, tokens: Tokens, hosts: Collection[str] = ()) -> Self:
        """The rules for a server on `address`. Raises if others could reach it without a token."""
        local = is_loopback(address)
        tokens.stored()
        if (hosts or not local) and not tokens.in_use:
            cause = "--allow-host lets" if local else f"The address {address!r} lets"
            raise InputError(
                f"{cause} other machines in, so a token is needed. "
                "Run `kgmem token create --user ID` (or --all-users) first, or set KGMEM_TOKEN."
            )
        names = {_host_name(host) for host in hosts}
        if "" in names or any("/" in host for host in hosts):
            raise InputError("--allow-host takes a bare name, such as memory.example.org.")
        return cls(tokens, tokens.in_use, names if names or local else None)

    def check_source(self, host: str, origin: str | None) -> None:
        """Refuses a foreign Host or Origin, which stops cross-site requests and DNS rebinding."""
        name = _host_name(host)
        if self.hosts is not None and not is_loopback(name) and name not in self.hosts:
            raise Refusal(403, "This Host is not allowed. Use localhost, or start the server with --allow-host.")
        if origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}"):
            raise Refusal(403, "Pages of another Origin may not call this server. Call it from your back end.")

    def grant_for(self, authorization: str | None, client: str | None) -> Grant:
        # Once on, it stays on: a token file that goes missing must not open the server.
        self.needs_token = self.needs_token or self.tokens.in_use
        if not self.needs_token:
            if client is not None and not is_loopback(client):
                raise Refusal(401, "Other machines need a token. Run `kgmem token create` on the server.")
            return _ANYONE
        scheme, _, token = (authorization or "").partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal(401, "A token is needed. Send the header 'Authorization: Bearer TOKEN'.")
        if (grant := self.tokens.grant_of(token.strip())) is None:
            raise Refusal(401, "This token is unknown or revoked. `kgmem token create` makes a new one.")
        return grant


def require(grant: Grant, user_id: str | None, *, writes: bool = False) -> None:
    """Refuses unless the token may read, or write, this memory. None stands for all of them."""
    allowed = grant.writes if writes else grant.reads
    if allowed is not None and user_id not in allowed:
        verb = "write" if writes else "read"
        if user_id is None:
            raise Refusal(403, f"This would {verb} every memory. Use a token made with --all-users.")
        raise Refusal(403, f"This token may not {verb} a memory that was named. Use one made with --{verb} ID.")


def is_loopback(host: str) -> bool:
    """Whether the host is loopback, judged without DNS, since what a name resolves to can change."""
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
