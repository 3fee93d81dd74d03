"""Phone numbers in a table, where the header speaks for every row: CSV, TSV, Markdown, a SQL client's output."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kubelore.hooks.redaction.patterns import Folded, Pattern

_NAMED = r"(?:tele|cell|mobile|home|work)?phone|tel|telefono?|mobile|cell|fax|whatsapp|msisdn|landline"
_QUALIFIED = r"s?(?:[ _.(#-]*(?:numbers?|num|no|nr|home|work|mobile|value|e164|\d))*[ .)#\"']*"
_MAYBE_HEADING = Pattern(rf"(?i)({_NAMED}){_QUALIFIED}[,;\t|\r\n]")
_HEADING = re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:(?:{_NAMED}){_QUALIFIED})\Z")
_LONGEST_HEADING = 48
_CELLS = {mark: re.compile(rf'(?:^|[{mark}])( *+"(?:[^"]|"")*+"[^{mark}]*|[^{mark}]*)') for mark in ",;\t|"}
_NUMBER = re.compile(r"""[ "']*+([+(]{0,2}\d(?:[ ()./-]{0,3}\d){6,14}(?: ?x\d{1,6})?) *+(?:["']|\Z)""")
_LINE = re.compile(r"([\r\n]*+)([^\r\n\x00]+)")
# A table in a JSON string shares its first and last lines with the JSON around it.
_JSON_BEFORE = re.compile(r"""[\[{].*["']: ?["']""")
_JSON_AFTER = re.compile(r"""["'](?:, ?["']\w+["']:|[}\]])""")
_MOST_STRAY_LINES = 3


class _Header(NamedTuple):
    cells: re.Pattern[str]
    width: int
    columns: list[int]


def phone_cells(folded: Folded) -> Iterator[tuple[int, int]]:
    text, done = folded.text, 0
    for at, _, _ in _MAYBE_HEADING.find(folded):
        if at < done:
            continue
        line = _LINE.match(text, max(done, *(text.rfind(end, done, at) + 1 for end in "\r\n\x00")))
        assert line
        done = line.end()
        if text.startswith(("\r", "\n"), done) and (header := _header(line[2])):
            for row, cells in _rows(text, done, header):
                done = row.end()
                for cell in (cells[column] for column in header.columns):
                    if number := _NUMBER.match(row[2], *cell.span(1)):
                        yield row.start(2) + number.start(1), row.start(2) + number.end(1)


def _header(line: str) -> _Header | None:
    before = _JSON_BEFORE.match(line)
    found = []
    for pattern in [_CELLS[mark] for mark in _CELLS if mark in line] or [_CELLS[","]]:
        names = pattern.findall(line[before.end() :] if before else line)
        if columns := [n for n, name in enumerate(names) if _HEADING.search(name.strip()[-_LONGEST_HEADING:])]:
            found.append(_Header(pattern, len(names), columns))
    return max(found, key=lambda header: header.width, default=None)


def _rows(text: str, at: int, header: _Header) -> Iterator[tuple[re.Match[str], list[re.Match[str]]]]:
    """The lines as wide as the header. A rule under it, or a cell of several lines, does not end the table."""
    stray = 0
    while stray <= _MOST_STRAY_LINES and (line := _LINE.match(text, at)):
        if line[1].count("\n") > 1 and not re.search(r"[\d\x1a]", line[2]):
            return  # The header of another table, or prose.
        at, cells = line.end(), list(header.cells.finditer(line[2]))
        if header.width == 1 and re.search("[A-Za-z]{4}", line[2].partition('"')[0]):
            return
        if len(cells) == header.width or (len(cells) > header.width and _JSON_AFTER.search(line[2])):
            stray = 0
            yield line, cells
        else:
            stray += 1
