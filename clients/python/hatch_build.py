"""Puts the ballpark program into the wheel.

BALLPARK_PROGRAM names one that is built already.
Otherwise the program is built from the checkout that this file is in, which needs Go and a C compiler.
"""

import os
import platform
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

CHECKOUT = Path(__file__).resolve().parent.parent.parent


def git(*arguments: str) -> str:
    """Gives what git prints, or a blank if it fails."""
    if not shutil.which("git"):
        return ""
    return subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, text=True, check=False).stdout.strip()


def version() -> str:
    """Gives the commit's tag, such as 1.2.0, or else a version that rises with the commit's time."""
    tag = git("describe", "--tags", "--exact-match", "--match", "v[0-9]*").removeprefix("v")
    return tag or "0.0.0.dev" + (git("log", "-1", "--format=%ct") or "0")


def platform_tag() -> str:
    """Names the systems on which the program runs: those like this one, with as new a C library."""
    library, release = platform.libc_ver()
    tag = sysconfig.get_platform()
    if library == "glibc":
        tag = f"manylinux_{release}_{platform.machine()}"
    return tag.replace("-", "_").replace(".", "_")


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["version"] = version()


class Program(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        program = Path(os.environ.get("BALLPARK_PROGRAM") or self.compile())
        build_data["shared_scripts"] = {str(program): "ballpark"}
        build_data["tag"] = "py3-none-" + platform_tag()
        build_data["pure_python"] = False
        # A release has the licences of what the program links, beside it.
        notices = [CHECKOUT / "LICENSE", CHECKOUT / "NOTICE", program.with_name("THIRD-PARTY-LICENSES")]
        build_data["extra_metadata"] = {str(path): path.name for path in notices if path.exists()}

    def compile(self) -> Path:
        if not (CHECKOUT / "go.mod").exists() or not shutil.which("go"):
            raise RuntimeError(
                "this needs all of Ballpark's checkout, Go and a C compiler; or install a released wheel"
            )
        program = Path(self.folder.name, "ballpark")
        subprocess.run(["go", "build", "-ldflags=-s -w", "-o", program, "./cmd/ballpark"], cwd=CHECKOUT, check=True)
        return program

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
