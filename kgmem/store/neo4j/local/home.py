"""The files that the local server starts from: its settings and its password."""

import hashlib
import secrets
from pathlib import Path

USER = "neo4j"
HOST = "127.0.0.1"

_BROWSER_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
    "object-src 'none'; frame-ancestors 'none'; "
    "connect-src 'self' ws://{host}:{bolt_port} ws://localhost:{bolt_port}"
)
_SETTINGS = """\
# Written at each start. Put settings of your own in custom.conf beside this file.
server.default_listen_address={host}
server.default_advertised_address={host}
server.bolt.listen_address={host}:{bolt_port}
server.bolt.advertised_address={host}:{bolt_port}
server.http.listen_address={host}:{http_port}
server.http.advertised_address={host}:{http_port}
server.https.enabled=false
dbms.security.auth_enabled=true

# Nothing leaves this machine, and LOAD CSV reads neither files nor URLs.
dbms.usage_report.enabled=false
client.allow_telemetry=false
server.bolt.telemetry.enabled=false
server.directories.import=import
dbms.security.allow_csv_import_from_file_urls=false
internal.dbms.cypher_ip_blocklist=0.0.0.0/0,::/0
# Browser would fetch news and guides from the web.
dbms.security.http_static_content_security_policy_header={policy}

server.memory.pagecache.size=512m

# Transaction logs hold erased text, so keep no more of them than recovery needs.
db.tx_log.rotation.retention_policy=keep_none
db.tx_log.rotation.size=8m
db.tx_log.preallocate=false
"""


def write_settings(home: Path, bolt_port: int, http_port: int) -> None:
    folder = home / "conf"
    folder.mkdir(exist_ok=True)
    custom = folder / "custom.conf"
    own = custom.read_text(encoding="utf-8").splitlines() if custom.is_file() else []
    # Neo4j refuses a setting that is given twice.
    overridden = {line.partition("=")[0].strip() for line in own if "=" in line}
    policy = _BROWSER_POLICY.format(host=HOST, bolt_port=bolt_port)
    defaults = _SETTINGS.format(host=HOST, bolt_port=bolt_port, http_port=http_port, policy=policy)
    lines = [line for line in defaults.splitlines() if line.partition("=")[0] not in overridden] + own
    (folder / "neo4j.conf").write_text("\n".join(lines) + "\n", encoding="utf-8")


def create_password(home: Path, file: Path) -> None:
    """Generates the password, and leaves its hash where a new server looks for its first one.

    This is the file that `neo4j-admin dbms set-initial-password` writes. Writing it here keeps the password
    off a command line, and the server never listens with the default one.
    """
    password, salt = secrets.token_hex(16), secrets.token_bytes(32)
    hashed = hashlib.sha256(salt + password.encode()).hexdigest()
    initial = home / "data" / "dbms" / "auth.ini"
    initial.parent.mkdir(parents=True, exist_ok=True)
    initial.write_text(f"{USER}:SHA-256,{hashed},{salt.hex()}:\n", encoding="ascii")
    draft = file.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(password + "\n", encoding="ascii")
    draft.replace(file)
