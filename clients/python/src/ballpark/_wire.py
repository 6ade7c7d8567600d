"""HTTP to the program."""

import contextlib
import datetime
import decimal
import http.client
import json
import math
import select
import urllib.parse
from collections.abc import Iterator
from typing import Any

from ballpark._error import Error

Frame = dict[str, Any]


def error_of(fault: Frame) -> Error:
    return Error(fault.get("text") or fault["message"], fault["code"], fault.get("line", 0), fault.get("column", 0))


def encode(value: object) -> str:
    """Writes JSON in which a decimal keeps its digits, and a date or a time is the text that SQL takes for it."""
    match value:
        case dict():
            return "{" + ",".join(f"{json.dumps(key)}:{encode(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(encode, value)) + "]"
        case float() | decimal.Decimal() if not math.isfinite(value):
            return json.dumps(str(value))
        case decimal.Decimal():
            return format(value, "f")
        case datetime.date() | datetime.time():
            return json.dumps(value.isoformat())
        case None | int() | float() | str():
            return json.dumps(value)
    if hasattr(value, "tolist"):  # as NumPy's numbers and arrays have
        return encode(value.tolist())
    raise Error(f"a parameter cannot be a {type(value).__name__}", "argument")


class Wire:
    """One socket to a server, which is opened when it is needed. It serves one request at a time."""

    def __init__(self, url: str, token: str) -> None:
        self._url = urllib.parse.urlsplit(url)
        self._token = token
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        self._address = self._url.netloc.rpartition("@")[2]
        self._http = kind(self._address)

    def another(self) -> "Wire":
        return Wire(self._url.geturl(), self._token)

    def close(self) -> None:
        self._http.close()

    def _has_hung_up(self) -> bool:
        """Says whether the server has closed the socket while it was idle."""
        if self._http.sock is None:
            return False
        poll = select.poll()
        poll.register(self._http.sock, select.POLLIN)
        return bool(poll.poll(0))

    @contextlib.contextmanager
    def request(self, route: str, body: Frame | None = None) -> Iterator[http.client.HTTPResponse]:
        """Sends a GET, or a POST if there is a body. The caller reads all of the response."""
        data = None if body is None else encode(body).encode()
        path = f"{self._url.path.rstrip('/')}/api/workbench/{route}"
        try:
            if self._has_hung_up():
                self.close()
            self._http.request(
                "GET" if body is None else "POST", path, data, {"Authorization": "Bearer " + self._token}
            )
            response = self._http.getresponse()
            if response.status >= 300:
                raise self._refusal(response)
            yield response
        except (OSError, http.client.HTTPException) as error:
            self.close()
            raise Error(f"the connection to Ballpark at {self._address} failed: {error}", "connection") from None
        except BaseException:
            self.close()
            raise

    def _refusal(self, response: http.client.HTTPResponse) -> Error:
        try:
            return error_of(json.load(response)["error"])
        except (ValueError, KeyError, TypeError):
            status = f"{response.status} {response.reason}"
            return Error(f"{self._address} answered {status}; it is no Ballpark, or too old a one", "connection")

    def fetch(self, route: str, body: Frame | None = None) -> bytes:
        with self.request(route, body) as response:
            return response.read()

    def frames(self, script: Frame) -> Iterator[tuple[Frame, bytes]]:
        """Runs a script, and yields each frame with the Arrow that follows it."""
        with self.request("scripts", script) as response:
            frame: Frame = {}
            while line := response.readline():
                frame = json.loads(line)
                yield frame, response.read(frame["arrow"]) if "arrow" in frame else b""
            if "session" not in frame:
                raise http.client.HTTPException("the answer was cut short")
