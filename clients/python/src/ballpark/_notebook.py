"""The answer so far, in a notebook."""

import sys
from typing import Any


def ipython() -> Any:
    """Gives the running IPython, or None. Importing it only to ask would be slow."""
    module = sys.modules.get("IPython")
    return module.get_ipython() if module else None


def in_notebook() -> bool:
    return hasattr(ipython(), "kernel")


class Stage:
    """One output of a cell, in which each picture replaces the one before."""

    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, picture: dict[str, str]) -> None:
        from IPython.display import display

        bundle = {"text/html": picture["html"], "text/plain": picture["text"]}
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = display(bundle, raw=True, display_id=True)

    def clear(self) -> None:
        """Makes way for the result, which shows itself."""
        if self._handle:
            self.show({"html": "", "text": ""})
