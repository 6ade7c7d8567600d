"""The cell magic %%ballpark."""

import argparse
from typing import Any

from ballpark._connection import Connection, connect
from ballpark._error import Error
from ballpark._result import Chart, Result

ARGUMENTS = argparse.ArgumentParser("%%ballpark", description="Runs the cell's SQL.", exit_on_error=False)
ARGUMENTS.add_argument("name", nargs="?", help="a variable to keep the result in")
ARGUMENTS.add_argument("--on", help="the variable with the connection (default: the latest, or else .ballpark)")
ARGUMENTS.add_argument("--chart", nargs="?", const="", metavar="KIND", help="draw the result")


def load_ipython_extension(shell: Any) -> None:
    """Adds the magic, for %load_ext ballpark. Making a connection does too."""
    from IPython.core.error import UsageError

    def ballpark(line: str, cell: str) -> Result | Chart | None:
        try:
            arguments, others = ARGUMENTS.parse_known_args(line.split())
        except argparse.ArgumentError as error:
            raise UsageError(str(error)) from None
        if others or not (arguments.name or "name").isidentifier():
            raise UsageError("the SQL starts on the next line; " + ARGUMENTS.format_usage())
        connection = shell.user_ns.get(arguments.on) if arguments.on else Connection.latest or connect()
        if not isinstance(connection, Connection):
            raise UsageError(f"{arguments.on} is not a connection from ballpark.connect")
        try:
            result = connection.sql(cell)
            if arguments.name:
                shell.user_ns[arguments.name] = result
            if arguments.chart is not None:
                return result.chart(arguments.chart)
        except Error as error:
            raise UsageError(str(error)) from None  # which IPython shows without Python's traceback
        return result if repr(result) else None

    ballpark.__doc__ = ARGUMENTS.format_help()
    shell.register_magic_function(ballpark, "cell")
