"""The data of a Kubernetes Secret, whatever its keys are called."""

import re
from collections.abc import Iterator

from kubelore.hooks.redaction.patterns import Folded, Pattern
from kubelore.hooks.secrets.values import Proof, is_credential

_KIND = Pattern(r"""\bkind["']?(?:: ?|\x00)["']?([A-Z]\w*)""")
_DATA = Pattern(r"""(?:^|[\s\x00"'])((?:stringD|d)ata)(?::[ \r]*\n|["']: ?\{|\x00)""")

_YAML_BLOCK = re.compile(r":[ \r]*\n(( ++).*+(?>\n\2.*+)*+)")
_YAML_ENTRY = re.compile(r"""(?m)^ *+(?:[\w.-]++: ++["']?)?([^\r\n\x00]*?)["']?\r?(?:$|\x00)""")
_JSON_ENTRY = re.compile(r"""(?:["']: ?\{|,)\s*+["'][\w.-]++["']: ?(["'])((?>(?!\1)[^\x00]|\1(?![\s,}]|\w*\1:))*+)\1""")
# Nothing marks the end of a real object, but what follows the data is one of the Secret's other fields.
_REAL_ENTRY = re.compile(r"\x00(?!(?:kind|metadata|type|immutable|apiVersion|stringData)\x00)[\w.-]++\x00([^\x00]*+)")
_BASE64 = re.compile(r"(?>[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def secret_data(folded: Folded) -> Iterator[tuple[int, int, str]]:
    if "Secret" not in folded.text:
        return
    kinds = _KIND.find(folded)
    previous, following, done = None, next(kinds, None), 0
    for start, end, field in _DATA.find(folded):
        while following and following[0] < start:
            previous, following = following, next(kinds, None)
        # kubectl sorts fields, which puts the data right after apiVersion and before the kind. People write it last.
        is_sorted = re.search(r"""apiVersion\W{1,4}v1\W*\Z""", folded.before(start, 48))
        owner = following if is_sorted or not previous else previous
        if owner and owner[2] == "Secret" and start >= done:
            for first, done in _values(folded.text, end):
                value = folded.text[first:done]
                if is_credential(value, Proof.LITERAL) and (field == "stringData" or _BASE64.fullmatch(value)):
                    yield first, done, "credential"


def _values(text: str, at: int) -> Iterator[tuple[int, int]]:
    if block := _YAML_BLOCK.match(text, at):
        end = text.find("\x00", *block.span(1))
        entries = _YAML_ENTRY.finditer(text, block.start(1), block.end(1) if end < 0 else end)
        yield from (entry.span(1) for entry in entries)
        return
    pattern = _REAL_ENTRY if text[at] == "\x00" else _JSON_ENTRY
    while entry := pattern.match(text, at):
        yield entry.span(pattern.groups)
        at = entry.end()
