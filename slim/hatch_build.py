"""Makes kgmem-slim from kgmem's own pyproject.toml, so that the two cannot drift apart."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

SOURCE = Path(__file__).resolve().parents[1]
FULL = tomllib.loads((SOURCE / "pyproject.toml").read_text(encoding="utf-8"))


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        """The same, but that the dependencies which the torch extra names come only with that extra."""
        project = FULL["project"]
        extras = {
            extra: [each.replace(f"{project['name']}[", f"{metadata['name']}[") for each in requirements]
            for extra, requirements in project["optional-dependencies"].items()
        }
        heavy = [each for each in project["dependencies"] if Requirement(each).name in extras["torch"]]
        metadata |= project | {
            "name": metadata["name"],
            "readme": {"content-type": "text/markdown", "text": (SOURCE / project["readme"]).read_text("utf-8")},
            "dependencies": [each for each in project["dependencies"] if each not in heavy],
            "optional-dependencies": extras | {"torch": heavy},
        }


class Files(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_data["extra_metadata"][str(SOURCE / "LICENSE")] = "LICENSE"
        if version != "editable":
            wheel = FULL["tool"]["hatch"]["build"]["targets"]["wheel"]
            folders = {package: package for package in wheel["packages"]} | wheel["force-include"]
            build_data["force_include"] |= {str(SOURCE / folder): place for folder, place in folders.items()}
