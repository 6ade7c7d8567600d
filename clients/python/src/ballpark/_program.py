"""The ballpark program, for a store on this machine."""

import contextlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from typing import IO

from ballpark._error import Error


def find() -> str:
    """Gives the program that BALLPARK_PROGRAM names, or that came in the wheel, or that is on the PATH."""
    if named := os.environ.get("BALLPARK_PROGRAM"):
        return named
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("ballpark") or []:
            if file.name == "ballpark":
                return os.path.normpath(file.locate())
    if found := shutil.which("ballpark"):
        return found
    raise Error("cannot find the ballpark program; put it on the PATH, or name it in BALLPARK_PROGRAM", "connection")


def flags(options: dict[str, object]) -> list[str]:
    """Spells keyword arguments as flags, with dashes for underscores. A list or a dict repeats its flag."""
    words = []
    for name, given in options.items():
        if isinstance(given, dict):
            values: list[object] = [f"{key}={value}" for key, value in given.items()]
        else:
            values = list(given) if isinstance(given, list | tuple) else [given]
        words += [f"--{name.replace('_', '-')}={value}" for value in values if value is not None]
    return words


def failure(log: IO[bytes], code: str) -> Error:
    log.seek(0)
    said = log.read().decode(errors="replace").strip()
    return Error(said.rpartition("error: ")[2] or "the ballpark program ended without a word", code)


class Program:
    """A process that keeps one store open. It ends when this one does, however that happens."""

    def __init__(self, options: dict[str, object]) -> None:
        self._command = [find(), *flags(options)]
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - close() closes it
        try:
            # In a session of its own it is spared Ctrl-C, which is meant for one query.
            self._process = subprocess.Popen(
                [*self._command, "attend"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise Error(f"cannot start {self._command[0]}: {error.strerror}", "connection") from None
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            self._process.wait()
            reason = failure(self._log, "store")
            self.close()
            raise reason
        address = json.loads(line)
        self.url: str = address["url"]
        self.token: str = address["token"]

    def run(self, arguments: Sequence[str], feed: Callable[[IO[bytes]], None] | None = None) -> str:
        """Runs another command on the store, and gives its notes. feed writes its input."""
        with tempfile.TemporaryFile() as log:
            command = [*self._command, *arguments]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=log) as process:
                assert process.stdin
                try:
                    if feed:
                        with contextlib.suppress(BrokenPipeError):  # it has failed, and says why
                            feed(process.stdin)
                    process.communicate()
                except BaseException:
                    process.terminate()  # before its input ends, so that it never takes a part for the whole
                    process.communicate()
                    raise
            if process.returncode:
                raise failure(log, "argument" if process.returncode == 2 else "file")
            log.seek(0)
            return log.read().decode(errors="replace")

    def close(self) -> None:
        self._process.terminate()  # a fork of this process may hold its input open
        self._process.communicate()
        self._log.close()
