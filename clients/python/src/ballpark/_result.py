"""What a statement gives."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa

if TYPE_CHECKING:
    import pandas
    import polars


@dataclass(frozen=True)
class Note:
    """Something that a reader of the result should know."""

    code: str
    text: str


@dataclass(frozen=True)
class Chart:
    """A picture of a result, with its error bars and its guarantee."""

    _draw: Callable[[str], bytes]
    svg: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as .svg or .png."""
        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in ("svg", "png"):
            raise ValueError("the name must end in .svg or .png")
        Path(path).write_bytes(self.svg.encode() if kind == "svg" else self._draw(kind))

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<a chart: a notebook shows it, and .save(path) writes it>"


class Result:
    """The answer to a statement. With a chance of at least confidence, all that it says holds at once."""

    def __init__(self, parts: list[bytes], picture: dict[str, str], draw: Callable[[str, str], bytes]) -> None:
        self._parts = parts
        self._picture = picture
        self._draw = draw

    @cached_property
    def _table(self) -> pa.Table:
        """All the rows with their bounds. Only the last part knows the notes."""
        parts = [pa.ipc.open_stream(part).read_all() for part in self._parts]
        if not parts:
            return pa.table({})
        if len(parts) == 1:
            return parts[0]
        return pa.concat_tables(parts).replace_schema_metadata(parts[-1].schema.metadata)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """All that the result says besides its rows, as a Parquet or Arrow file has it."""
        nothing = {"exact": True, "met": True, "complete": True, "confidence": 1, "bounds": [], "notes": []}
        written = self._table.schema.metadata
        return json.loads(written[b"ballpark"]) if written else nothing

    @property
    def exact(self) -> bool:
        """Nothing in it is an estimate."""
        return bool(self.metadata["exact"])

    @property
    def met(self) -> bool:
        """The error and the order that were asked for were reached."""
        return bool(self.metadata["met"])

    @property
    def complete(self) -> bool:
        """No group is missing."""
        return bool(self.metadata["complete"])

    @property
    def confidence(self) -> float:
        return float(self.metadata["confidence"])

    @property
    def promise(self) -> str:
        """What was asked for and reached, such as "every value is within 2%"."""
        return str(self.metadata.get("promise", ""))

    @property
    def notes(self) -> list[Note]:
        return [Note(note["code"], note["text"]) for note in self.metadata["notes"]]

    @property
    def bounds(self) -> dict[str, list[tuple[float, float] | None]]:
        """For each estimated column, each row's lower and upper bound. An exact value is its own, and NULL has none."""
        bounds = {}
        for names in self.metadata["bounds"]:
            ends = zip(self._table[names["lower"]].to_pylist(), self._table[names["upper"]].to_pylist(), strict=True)
            bounds[names["column"]] = [None if lower is None else (lower, upper) for lower, upper in ends]
        return bounds

    def arrow(self, *, bounds: bool = False) -> pa.Table:
        """Gives the rows in their SQL types. With bounds, NAME_lower and NAME_upper follow each estimated column."""
        if bounds or not self.metadata["bounds"]:
            return self._table
        table = self._table.drop_columns(
            [names[end] for names in self.metadata["bounds"] for end in ("lower", "upper")]
        )
        return table.replace_schema_metadata({"ballpark": json.dumps(self.metadata | {"bounds": []})})

    def df(self, *, bounds: bool = False) -> "pandas.DataFrame":
        """Gives the rows for pandas, with the metadata in attrs["ballpark"]. Decimals become plain numbers."""
        table = self.arrow(bounds=bounds)
        table = pa.Table.from_arrays([plain_numbers(column) for column in table.columns], table.column_names)
        large = table.num_rows > 100_000  # for fewer rows, waking threads takes longer than the work
        frame = cast("pandas.DataFrame", table.to_pandas(date_as_object=False, use_threads=large))
        frame.attrs["ballpark"] = self.metadata | ({} if bounds else {"bounds": []})
        return frame

    def pl(self, *, bounds: bool = False) -> "polars.DataFrame":
        """Gives the rows for Polars."""
        import polars

        return polars.DataFrame(self.arrow(bounds=bounds))

    def chart(self, kind: str = "") -> Chart:
        """Draws the result as a "bar", "line", "histogram" or "heatmap". By default that follows its shape."""
        return Chart(lambda image: self._draw(image, kind), self._draw("svg", kind).decode())

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def __repr__(self) -> str:
        return self._picture["text"]

    def _repr_html_(self) -> str:
        return self._picture["html"]


def plain_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Spares pandas a Python object for each decimal. The sum of integers is one, and stays whole if it fits."""
    if not pa.types.is_decimal(column.type):
        return column
    if column.type.scale == 0:
        try:
            return column.cast(pa.int64())
        except pa.ArrowInvalid:
            pass
    return column.cast(pa.float64())
