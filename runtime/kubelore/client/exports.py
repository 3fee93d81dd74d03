"""The export file: JSON Lines with a versioned header and a closing count."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO, TextIO

from kubelore.api.transfer import EXPORT, End, Header, Ledger, Record, as_line
from kubelore.client.connection import Connection, pages
from kubelore.client.loading import Placed
from kubelore.errors import InvalidInput
from kubelore.ids import utc_now
from kubelore.jsontext import compact
from kubelore.trajectories.jsonfile import values
from kubelore.trajectories.reading import json_text

_PAGE = 100
_CUT_SHORT = "is cut short: its closing line is missing"


def write_export(connection: Connection, namespace_id: str, subject_id: str | None, out: TextIO) -> tuple[int, int]:
    """Returns how many entities were written, and how many a read hook withheld."""
    header = Header(kubelore_export=1, namespace_id=namespace_id, exported_at=utc_now())
    written = withheld = lines = 0
    for number, page in enumerate(
        pages(connection, EXPORT, namespace_id=namespace_id, subject_id=subject_id, limit=_PAGE)
    ):
        body = [as_line(record) for record in page.records] + (
            [{"ledger": as_line(page.ledger)}] if page.ledger else []
        )
        out.writelines(compact(line) + "\n" for line in ([] if number else [as_line(header)]) + body)
        written, withheld, lines = written + len(page.records), withheld + page.withheld, lines + len(body)
    out.write(compact(as_line(End(kubelore_export_end=lines))) + "\n")
    return written, withheld


def read_export(file: BinaryIO, name: str) -> Iterator[Placed]:
    """The records of an export, or of plain lines."""
    try:
        yield from _records(json_text(io.BufferedReader(file)), name)  # type: ignore[arg-type]
    except UnicodeError:
        yield name, InvalidInput("not UTF-8 text; save the file as UTF-8")


def _records(text: TextIO, name: str) -> Iterator[Placed]:
    since_header: int | None = None
    is_empty = True
    for value in values(text, lists=("entities",), is_piece=lambda _: False):
        place, data = f"{name}, line {value.line}" + (f", item {value.item}" if value.item else ""), value.data
        is_empty = False
        if isinstance(data, dict) and "kubelore_export" in data:
            if data["kubelore_export"] != 1:
                raise InvalidInput(f"{place}: a newer Kubelore wrote this export; upgrade to read it")
            if since_header is not None:
                yield place, InvalidInput(f"the export before this one {_CUT_SHORT}")
            since_header = 0
        elif isinstance(data, dict) and "kubelore_export_end" in data:
            if data["kubelore_export_end"] != since_header:
                yield place, InvalidInput(f"the export had {data['kubelore_export_end']} lines, not {since_header}")
            since_header = None
        else:
            since_header = None if since_header is None else since_header + 1
            yield place, _parsed(data)
    if is_empty:
        yield name, InvalidInput("is empty; even the export of an empty namespace has two lines")
    if since_header is not None:
        yield name, InvalidInput(f"the export {_CUT_SHORT}")


def _parsed(data: Any) -> Record | Ledger | InvalidInput:
    try:
        if isinstance(data, dict) and data.keys() == {"ledger"}:
            return Ledger.parse(data["ledger"], within="ledger")
        if isinstance(data, dict):
            # A data frame writes null in every column that a row lacks.
            data = {key: value for key, value in data.items() if value is not None}
        return data if isinstance(data, InvalidInput) else Record.parse(data)
    except InvalidInput as error:
        return error
