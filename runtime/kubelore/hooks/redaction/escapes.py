"""JSON inside strings: tool arguments, tool results, and prompts that quote them."""

import json
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator

from kubelore.hooks.redaction.spans import Edit

_LEVELS = 3
_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})')
_SHORT = {f"\\{letter}": json.loads(f'"\\{letter}"') for letter in '"\\/bfnrt'}
_TOKEN = re.compile(r'"(?>[^"\\]++|\\.)*+"|-?\d[\d.eE+-]*')
_OPENS_JSON = re.compile(r'\s*[\[{"]')


class Unescaped:
    """A text with its JSON escapes decoded, so that `\\u0040` is an @ and the n of `\\n` joins no word."""

    def __init__(self, source: str, levels: int = _LEVELS) -> None:
        self._positions, self._saved = array("q"), array("q", [0])
        self.text = _ESCAPE.sub(self._decode, source)
        self._inner = Unescaped(self.text, levels - 1) if levels > 1 and self._positions else None
        if self._inner:
            self.text = self._inner.text

    def source_offset(self, offset: int) -> int:
        if self._inner:
            offset = self._inner.source_offset(offset)
        return offset + self._saved[bisect_left(self._positions, offset)]

    def _decode(self, match: re.Match[str]) -> str:
        escape, saved = match[0], self._saved[-1]
        self._positions.append(match.start() - saved)
        self._saved.append(saved + len(escape) - 1)
        if escape in _SHORT:
            return str(_SHORT[escape])
        code = int(escape[2:], 16)
        return "\ufffd" if code == 0 or 0xD800 <= code <= 0xDFFF else chr(code)


def keeping_json_valid(text: str, edits: Iterator[Edit]) -> Iterator[Edit]:
    """If the text is JSON, confine the edits to the insides of its strings, and turn an edited number into a string."""
    return _confined(text, edits) if _is_json(text) else edits


def _is_json(text: str) -> bool:
    if not _OPENS_JSON.match(text):
        return False
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _confined(text: str, edits: Iterator[Edit]) -> Iterator[Edit]:
    edit = next(edits, None)
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        while edit and edit.start < end:
            if text[start] == '"':
                if (left := max(edit.start, start + 1)) < (right := min(edit.end, end - 1)):
                    yield edit._replace(start=left, end=right)
            elif edit.end > start:
                yield Edit(start, end, edit.label, json.dumps(edit.replacement))
                break
            if edit.end > end:
                break
            edit = next(edits, None)
        if edit is None:
            return
