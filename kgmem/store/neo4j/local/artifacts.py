"""What the local server runs on: a Java runtime, and Neo4j's jars, which Maven fetches once."""

import logging
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from kgmem.errors import StoreError
from kgmem.progress import progress
from kgmem.resources import cached_folder

VERSION = "5.26.30"
BROWSER_VERSION = "5.24.0"
_OLDEST_JAVA = 17
_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
_POM = f"""<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>kgmem</groupId><artifactId>local-neo4j</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version></dependency>
  </dependencies>
</project>
"""
_OTHER_WAY = "or run Neo4j another way (see compose.yaml) and give its URL"

_log = logging.getLogger(__name__)


class MissingToolError(StoreError):
    """Java or Maven is not installed."""


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    java = (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java")
    fix = f"Install a Java {_OLDEST_JAVA} or 21 runtime and put it on PATH or in JAVA_HOME, {_OTHER_WAY}."
    if java is None:
        raise MissingToolError(f"A local Neo4j needs Java, and none was found. {fix}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
    version = re.search(r'version "(\d+)[^"]*"', banner)
    if version is None or int(version[1]) < _OLDEST_JAVA:
        found = f"has {version[0]}" if version else "does not run"
        raise MissingToolError(f"A local Neo4j needs Java {_OLDEST_JAVA} or later, and {java} {found}. {fix}")
    return java


def server_jars() -> Path:
    """The folder of the server's jars."""
    return cached_folder(f"neo4j/server-{VERSION}", _fetch_server, StoreError)


def browser_files() -> Path | None:
    """A class path entry that holds Neo4j Browser unpacked in `browser/`, or None if it cannot be had."""
    try:
        return cached_folder(f"neo4j/browser-{BROWSER_VERSION}", _fetch_browser, StoreError)
    except StoreError as error:
        _log.warning("Neo4j will run without Browser. %s", error)
        return None


def _fetch_server(work: Path) -> Path:
    with progress(f"Fetching Neo4j {VERSION} with Maven (120 MB, once)"):
        return _maven(work, "copy-dependencies", "-DincludeScope=runtime")


def _fetch_browser(work: Path) -> Path:
    with progress("Fetching Neo4j Browser with Maven (15 MB, once)"):
        [jar] = _maven(work, "copy", f"-Dartifact=org.neo4j.client:neo4j-browser:{BROWSER_VERSION}").iterdir()
    with zipfile.ZipFile(jar) as archive:
        archive.extractall(work / "unpacked")
    return work / "unpacked"


def _maven(work: Path, goal: str, option: str) -> Path:
    """Runs a goal of the dependency plugin in `work`, and returns the folder of jars that it filled."""
    maven = shutil.which("mvn")
    if maven is None:
        raise MissingToolError(
            f"A local Neo4j is fetched with Maven, and `mvn` is not on PATH. Install Maven, {_OTHER_WAY}."
        )
    (work / "pom.xml").write_text(_POM, encoding="utf-8")
    command = [maven, "--batch-mode", "--quiet", f"{_PLUGIN}:{goal}", option, "-DoutputDirectory=jars"]
    done = subprocess.run(command, cwd=work, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        cause = re.search(r"\[ERROR\] (.+)", done.stdout)
        raise StoreError(
            f"Maven could not fetch Neo4j: {(cause[1] if cause else done.stderr).strip()[:600]}\n"
            f"Check the network and Maven's settings.xml and try again, {_OTHER_WAY}."
        )
    return work / "jars"
