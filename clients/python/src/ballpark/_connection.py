"""A session, on a store of this machine or on a server."""

import contextlib
import os
import queue
import secrets
import sys
import threading
import urllib.parse
import warnings
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import pyarrow as pa

from ballpark import _notebook
from ballpark._error import Error
from ballpark._program import Program, flags
from ballpark._result import Result
from ballpark._wire import Frame, Wire, error_of

Path = str | os.PathLike[str]

# How often a run is told again to stop, since the first word may arrive before the run does.
STOP_SECONDS = 0.1


def connect(
    target: Path = ".ballpark",
    *,
    token: str | None = None,
    error: str | None = None,
    time_limit: str | None = None,
    confidence: str | None = None,
    time_zone: str | None = None,
    threads: int | None = None,
    memory: str | None = None,
    cache: str | None = None,
) -> "Connection":
    """Opens a store's folder, or reaches a server at a URL.

    For a folder it starts the ballpark program, which stays warm until the connection is closed.
    threads, memory and cache are that program's flags. A server's token comes from token, from a URL
    that ends in #token=…, or from BALLPARK_TOKEN. The other arguments are settings, such as error="2%".
    """
    options: dict[str, object] = {"threads": threads, "memory": memory, "cache": cache}
    if isinstance(target, str) and "://" in target:
        connection = Connection(server_wire(target, token, options))
    else:
        program = Program({"db": os.path.abspath(os.path.expanduser(target)), **options})
        connection = Connection(Wire(program.url, program.token), program)
    settings = {"error": error, "time_limit": time_limit, "confidence": confidence, "TimeZone": time_zone}
    try:
        connection.sql("SELECT 1 EXACT")  # so that a wrong address or token shows now
        for name, value in settings.items():
            if value is not None:
                connection.sql(f"SET {name} = ?", [value])
    except BaseException:
        connection.close()
        raise
    Connection.latest = connection
    if shell := _notebook.ipython():
        shell.extension_manager.load_extension("ballpark")
    return connection


def server_wire(url: str, token: str | None, options: dict[str, object]) -> Wire:
    parts = urllib.parse.urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise Error("a server's URL starts with http:// or https://, as the workbench's does", "argument")
    if flags(options):
        raise Error("threads, memory and cache are for a store's folder; a server has its own", "argument")
    token = token or dict(urllib.parse.parse_qsl(parts.fragment)).get("token") or os.environ.get("BALLPARK_TOKEN")
    if not token:
        raise Error("a server needs its token; pass token=, or set BALLPARK_TOKEN", "argument")
    return Wire(url, token.strip())


class Connection:
    """A session: its settings, variables and temporary views last until it is closed. Threads take turns on it."""

    # The one that %%ballpark uses, unless it is told another.
    latest: "Connection | None" = None

    def __init__(self, wire: Wire, program: Program | None = None) -> None:
        self._wire = wire
        self._program = program
        self._session = ""
        self._turn = threading.Lock()
        # An interrupt could land anywhere in a read, so the reading is done on another thread.
        self._reader = ThreadPoolExecutor(1, "ballpark")
        self._close = weakref.finalize(self, release, os.getpid(), wire, program, self._reader)

    def sql(self, text: str, params: Sequence[object] = (), *, watch: Callable[[str], None] | None = None) -> Result:
        """Runs statements, and gives the result of the last. params are its values for ? or $1.

        In a notebook the answer so far is shown, and sharpens in place. Elsewhere watch, if given, is called with it
        as text. An interrupt gives the answer so far, if there is one, with a warning.
        """
        if not self._close.alive:
            raise Error("the connection is closed", "connection")
        if isinstance(params, str | bytes | dict):
            raise Error("params is a list of values, for ? or $1", "argument")
        stage = _notebook.Stage()
        show = stage.show if _notebook.in_notebook() else None
        if watch:
            show = lambda picture: watch(picture["text"])  # noqa: E731
        run = secrets.token_hex(16)
        with self._turn:
            script = {"id": run, "sql": text, "params": list(params), "session": self._session, "watch": bool(show)}
            try:
                parts, last, interrupted = self._follow(script, show)
            finally:
                stage.clear()
            self._session = last["session"]
        if interrupted and "error" in last:
            raise KeyboardInterrupt
        if "error" in last:
            raise error_of(last["error"])
        if interrupted:
            warnings.warn("the query was interrupted; this is its answer so far", stacklevel=2)
        return Result(parts, last["picture"], lambda image, kind: self._draw(run, image, kind))

    def _follow(self, script: Frame, show: Callable[[Frame], None] | None) -> tuple[list[bytes], Frame, bool]:
        """Runs a script. It gives the Arrow, the last frame, and whether it was interrupted."""
        pictures: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        reading = self._reader.submit(read, self._wire, script, pictures)
        interrupted = False
        while not reading.done():
            try:
                with contextlib.suppress(queue.Empty):
                    if interrupted:
                        self._stop(script["id"])
                    if (picture := pictures.get(timeout=STOP_SECONDS)) is None:
                        break
                    if show:
                        show(picture)
            except KeyboardInterrupt:
                if interrupted:  # the second does not wait
                    raise
                interrupted = True
            except BaseException:
                self._stop(script["id"])
                raise
        return *reading.result(), interrupted

    def _stop(self, run: str) -> None:
        with contextlib.closing(self._wire.another()) as wire, contextlib.suppress(Error):
            wire.fetch(f"runs/{run}/stop", {})

    def _draw(self, run: str, image: str, kind: str) -> bytes:
        with contextlib.closing(self._wire.another()) as wire:
            return wire.fetch(f"runs/{run}/{image}?{urllib.parse.urlencode({'kind': kind})}")

    def add(self, table: str, data: Path | Sequence[Path] | Any, **options: object) -> None:
        """Registers data as a table, or adds it to one, and samples it.

        data is a path, a folder, a glob or a list of them; or a DataFrame of pandas or Polars, or anything else
        that has Arrow's stream interface. options are the flags of `ballpark add`, as in budget="10%".
        """
        command = ["add", *flags(options), "--", table]
        if isinstance(data, str | os.PathLike):
            data = [data]
        if isinstance(data, list | tuple):
            self._change([*command, *(os.path.expanduser(path) for path in data)])
        else:
            batches = batches_of(data)
            self._change([*command, "-"], lambda pipe: write_stream(batches, pipe))

    def refresh(self, *tables: str, **options: object) -> None:
        """Samples the files that are new or changed. options are the flags of `ballpark refresh`."""
        self._change(["refresh", *flags(options), "--", *tables])

    def drop(self, table: str) -> None:
        """Forgets a table, with its samples. It never touches files that were added, but a DataFrame's rows go."""
        self._change(["drop", "--", table])

    def _change(self, command: list[str], feed: Callable[[IO[bytes]], None] | None = None) -> None:
        if not self._close.alive:
            raise Error("the connection is closed", "connection")
        if not self._program:
            raise Error(
                f"a server's tables cannot be changed from here; run `ballpark {command[0]}` there", "forbidden"
            )
        for line in self._program.run(command, feed).splitlines():
            if line.startswith("note: "):
                print(line, file=sys.stderr)

    def close(self) -> None:
        """Ends the session, and the program if it started one. Results keep their rows."""
        self._close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read(wire: Wire, script: Frame, pictures: "queue.SimpleQueue[Frame | None]") -> tuple[list[bytes], Frame]:
    """Gives a script's Arrow and its last frame. Meanwhile it passes on each picture, and at the end None."""
    parts = []
    frame: Frame = {}
    try:
        for frame, arrow in wire.frames(script):
            if arrow:
                parts.append(arrow)
            elif "picture" in frame and "session" not in frame:
                pictures.put(frame["picture"])
    finally:
        pictures.put(None)
    return parts, frame


def release(owner: int, wire: Wire, program: Program | None, reader: ThreadPoolExecutor) -> None:
    if os.getpid() != owner:  # a fork is ending, and its parent goes on
        return
    if program:
        program.close()
    wire.close()
    reader.shutdown(wait=False)


def batches_of(data: Any) -> pa.RecordBatchReader:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        # An index with no name only numbers the rows.
        data = pa.Table.from_pandas(data, preserve_index=any(name is not None for name in data.index.names))
    if not hasattr(data, "__arrow_c_stream__"):
        raise Error(f"cannot add a {type(data).__name__}; give paths, a DataFrame or an Arrow table", "argument")
    return pa.RecordBatchReader.from_stream(data)


def write_stream(batches: pa.RecordBatchReader, pipe: IO[bytes]) -> None:
    writer = pa.ipc.new_stream(pipe, batches.schema)
    for batch in batches:
        writer.write_batch(batch)
    writer.close()  # not after a failure, since it marks the stream as whole
