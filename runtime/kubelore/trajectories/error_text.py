"""The one line of a failed tool result that says what went wrong."""

import re
from typing import Any

from kubelore.errors import InvalidInput
from kubelore.jsontext import ends, parse_json
from kubelore.trajectories.failures import shell_report

NOT_FOUND = r"not found|no such|(?:not|n't) exist|unknown|cannot find|no module|no \w+ found"
_READ_CHARS = 20_000
_LINE_CHARS = 600
_MESSAGE_KEYS = ("error", "errors", "message", "errormessage", "error_message", "error_description", "detail", "msg")
_FURTHER_KEYS = ("reason", "title", "description", "exception", "stderr", "output", "stdout", "content", "text", "body")
_LABEL_KEYS = ("status", "status_code", "statuscode", "code", "error_code", "errortype")
_MARKUP = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|<returncode>-?\d+</returncode>|</?[A-Za-z!][^<>\n]{0,200}>")
_PREFIX = re.compile(r"^(?:\W{0,3}(?:tool )?(?:error|failed|fatal|exception)\W{0,2}[:\-\]]\s*)+", re.IGNORECASE)
_TROUBLE = re.compile(
    r"error|exception|fatal|fail|denied|invalid|cannot|unable|not found|no such|timed out", re.IGNORECASE
)
_EXCEPTION = re.compile(r"^  File .*\n(?>[ \t].*\n)*+(\S.*)", re.MULTILINE)
_REPR = re.compile(r"""^(\w*(?:Error|Exception))\((['"])(.*)\2,?\)$""")
_FRAME = re.compile(
    r"(?:exit code|process exited with code|chunk id|wall time|original token count|total output lines|output)"
    r"\b:?[ \w.-]{0,20}$",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"(?::|validation errors? for .+)$")


def headline(result: str) -> str:
    """Return the line that explains a failure, or empty if the result gives no reason."""
    if report := shell_report(result):
        result = report[1]
    result = ends(result, _READ_CHARS // 2)
    before, brace, rest = result.partition("{")
    document = _document(result if result.lstrip().startswith("[{") else brace + rest)
    if document is not None and "\n" not in before.strip():
        line = f"{_PREFIX.sub('', before.strip(' [')).strip(' :-')}: {_from_json(document)}".strip(" :")
    else:
        line = _from_text(result)
    line = " ".join(line.split())
    # Cut at a word boundary, so that a truncated name cannot escape being recognised as one.
    return line if len(line) <= _LINE_CHARS else line[:_LINE_CHARS].rsplit(" ", 1)[0]


def _document(text: str) -> Any:
    try:
        return parse_json(text)
    except InvalidInput:
        return None


def _from_json(value: Any) -> str:
    if isinstance(value, list):
        return _from_json(value[0]) if value else ""
    if not isinstance(value, dict):
        return _from_text(value) if isinstance(value, str) else ""
    fields = {key.lower(): item for key, item in value.items()}
    messages = [text for key in _MESSAGE_KEYS if (text := _from_json(fields.get(key)))][:2]
    messages = messages or [text for key in _FURTHER_KEYS if (text := _from_json(fields.get(key)))][:1]
    labels = [
        f"status {label}" if isinstance(label, int) else label
        for label in map(fields.get, _LABEL_KEYS)
        if type(label) in (int, str) and str(label).lower() not in ("error", "failed", "failure", "fail")
    ]
    if isinstance(place := fields.get("loc"), list) and place:
        labels.append(f"'{place[-1]}'")
    return ": ".join(dict.fromkeys([*map(str, labels[:1]), *messages]))


def _from_text(text: str) -> str:
    if "Traceback (most recent call last)" in text and (raised := _EXCEPTION.findall(text)):
        return str(raised[-1])
    lines = [line for line in map(str.strip, _MARKUP.sub("\n", text).splitlines()) if _PREFIX.sub("", line)]
    lines = [line for line in lines if not _FRAME.match(line)]
    if not lines:
        return ""
    at = next((index for index, line in enumerate(lines) if _TROUBLE.search(line)), 0)
    line = " ".join(lines[at : at + 3]) if _GOES_ON.search(lines[at]) else lines[at]
    return _REPR.sub(r"\1: \3", _PREFIX.sub("", line)).partition(" [type=")[0]
