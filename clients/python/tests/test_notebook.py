import os
import sys

import nbformat
from nbclient import NotebookClient

# Each row takes so long to test that there are several answers before the last.
SLOW = "SELECT city, avg(fare) FROM trips WHERE sha256(repeat(id::TEXT, 2000)) > '0' GROUP BY city WITHIN 2 SECONDS"


def test_the_magic_and_sharpening_in_place(store, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    cells = [
        f"import ballpark\ndb = ballpark.connect({str(store)!r})",
        "%%ballpark\nCREATE TEMP VIEW v AS FROM trips",
        "%%ballpark fares --on db --chart\nSELECT city, avg(fare) FROM v GROUP BY city ERROR WITHIN 5%",
        "fares.exact",
        "%%ballpark\nSELECT nope",
        "%%ballpark\n" + SLOW,
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    pictures = []

    class Watching(NotebookClient):
        def process_message(self, msg, cell, cell_index):
            if msg["msg_type"] in ("display_data", "update_display_data") and cell_index == len(cells) - 1:
                pictures.append((msg["content"]["transient"]["display_id"], msg["content"]["data"]["text/html"]))
            return super().process_message(msg, cell, cell_index)

    Watching(notebook, allow_errors=True).execute()
    _, created, chart, exact, mistake, slow = (cell.outputs for cell in notebook.cells)
    assert created == []
    assert "Oslo" in chart[-1].data["image/svg+xml"]
    assert exact[0].data["text/plain"] == "False"
    assert "nope" in mistake[0].text
    assert len({display for display, _ in pictures}) == 1
    assert "so far" in pictures[0][1]
    assert [output.data["text/html"].count("±") for output in slow] == [0, 3]
