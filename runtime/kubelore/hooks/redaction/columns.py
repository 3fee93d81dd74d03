"""The cells of a column, where the header speaks for every row: CSV, TSV, Markdown, a SQL client's output."""

import re
from collections.abc import Iterator
from heapq import merge
from typing import NamedTuple

from kubelore.hooks.redaction.patterns import Folded, Pattern

_LONGEST_HEADING = 48
_CELLS = {mark: re.compile(rf'(?:^|[{mark}])( *+"(?>[^"]|"")*+"[^{mark}]*|[^{mark}]*)') for mark in ",;\t|"}
_LINE = re.compile(r"([\r\n]*+)([^\r\n\x00]+)")
# A table in a JSON string shares its first and last lines with the JSON around it.
_JSON_BEFORE = re.compile(r"""[\[{].*["']: ?["']""")
_JSON_AFTER = re.compile(r"""["'](?:, ?["']\w+["']:|[}\]])""")
_MOST_STRAY_LINES = 3


class _Header(NamedTuple):
    cells: re.Pattern[str]
    width: int
    columns: list[int]


class Columns:
    """The columns whose heading ends in a name and then a qualifier. The group of `value` is the finding in a cell.

    `unfolded` has the names in scripts that folding hides, and `header` is what the whole first line must match.
    """

    def __init__(self, names: str, value: str, qualifier: str = "", unfolded: str = "(?!)", header: str = ".*") -> None:
        rest = rf"""{qualifier}[ .)#"']*"""
        self._maybe_heading = Pattern(rf"(?i)({names}){rest}[,;\t|\r\n]")
        self._maybe_unfolded = re.compile(rf"""(?:{unfolded})[ "]{{0,40}}[,;\t|\r\n]""")
        self._heading = re.compile(rf"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:(?:{names}){rest})\Z")
        self._unfolded = re.compile(rf'(?:{unfolded})"?\Z')
        self._value, self._whole_header = re.compile(value), re.compile(header)

    def cells(self, folded: Folded) -> Iterator[tuple[int, int]]:
        text, done = folded.text, 0
        unfolded = () if folded.source.isascii() else self._maybe_unfolded.finditer(folded.source)
        for at in merge((at for at, _, _ in self._maybe_heading.find(folded)), (word.start() for word in unfolded)):
            if at < done:
                continue
            line = _LINE.match(text, max(done, *(text.rfind(end, done, at) + 1 for end in "\r\n\x00")))
            assert line
            done = line.end()
            if text.startswith(("\r", "\n"), done) and (
                header := self._header(line[2], folded.source[line.start(2) : done])
            ):
                for row, cells in _rows(text, done, header):
                    done = row.end()
                    for cell in (cells[column] for column in header.columns):
                        if value := self._value.match(row[2], *cell.span(1)):
                            yield row.start(2) + value.start(1), row.start(2) + value.end(1)

    def _header(self, line: str, source: str) -> _Header | None:
        first = before.end() if (before := _JSON_BEFORE.match(line)) else 0
        line, source, found = line[first:], source[first:], []
        if not self._whole_header.fullmatch(line):
            return None
        for pattern in [_CELLS[mark] for mark in _CELLS if mark in line] or [_CELLS[","]]:
            names = [(cell[1], source[cell.start(1) : cell.end(1)]) for cell in pattern.finditer(line)]
            if columns := [n for n, name in enumerate(names) if self._is_heading(*name)]:
                found.append(_Header(pattern, len(names), columns))
        return max(found, key=lambda header: header.width, default=None)

    def _is_heading(self, name: str, source: str) -> bool:
        name, source = name.strip()[-_LONGEST_HEADING:], source.strip()[-_LONGEST_HEADING:]
        return bool(self._heading.search(name) or self._unfolded.search(source))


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
