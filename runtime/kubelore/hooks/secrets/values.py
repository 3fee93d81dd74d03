"""Whether what stands in a credential's place is one, and not a variable, a placeholder, code or prose."""

import re
from enum import IntEnum


class Proof(IntEnum):
    """What a value has to look like. The less its place says, the more the value must."""

    LITERAL = 0
    """Anything that a person might choose, a plain word included."""
    UNUSUAL = 1
    """Letters with digits or symbols, as in `hunter2`."""
    GENERATED = 2
    """Not made of words."""
    RANDOM = 3
    """Long as well."""


HEAD = 200
"""A longer value is judged by its beginning, which keeps the time for a text linear."""

_REFERENCE = re.compile(
    r"\$[{(].*|\$(?:env:\w+|[A-Z_][A-Z\d_]*|[A-Za-z_]+(?:(?:\.|->)\w+)*|\d)|.*(?:\$\{|\{\{|#\{).*"  # variables
    r"|.*\{[\w.\[\]'\"]*\}.*|%\(?\w+(?:\)s|%)|%[a-z]|[:@][a-z_]+|[{\[<(].*[}\]>)]|<(?:[%=?].*|[a-z]+)|\\\d"  # templates
    r"|[~^]\d+\.[\d.x]+|0x[0-9a-fA-F]{40}"  # a range of versions, a contract's address
    r"|(?:~|\.\.?|/[a-z.][a-z_.-]*|/Users)/[\w./@-]*|[A-Z]:\\.*"  # paths
    r"|[\w./-]+\.(?:pem|key|json|txt|ya?ml|env|p12|jks)"  # files
    r"|[a-z][a-z\d+-]*://.*|(?:arn|vault|env|file|ref|secret|ssm):.*"  # addresses
    r"|(?:projects|os\.environ)/.*|ENC[\[(].*",
    re.DOTALL,
)
_PLACEHOLDER = re.compile(
    r"(?i)(?:^|[\W_])(?:your|x{4,}(?![a-z\d])|redacted|placeholder|dummy|fake[_-]"
    r"|change[ _-]?(?:me|this)|replace[ _-]?(?:me|with))"
    r"|^(?:insert|enter|put)[ _-]|[ _-]here$|\*{3}|\.{3}|[_-]x{3,}$|<[a-z_ -]+>|^(?:(.)\1*|[\W_]+)$"
)
_WORDS = re.compile(
    r"(?>(?:OAuth|[A-Z]?[a-z]{2,16}+|[A-Z]{2,16}(?![a-z]))(?:\d{1,2}(?![^\W_]))?"
    r"|[a-z]\d[a-z]?(?=[_-])|[vV]?\d{1,4}\b|[-_. /:])++"
)
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
# Types, states, and the words that follow "password" in messages and as the next field of a form or a schema.
_ORDINARY = frozenset(
    """
    a an the is are was be to of for in on at by or and not no yes off none null nil true false undefined unset empty
    my you this that it with from if must should will can cannot please new old same other any some all n/a na tbd todo
    str string text bytes int integer number bool boolean object array list dict varchar char secretstr optional
    unknown required missing invalid incorrect wrong valid correct expired hidden masked encrypted hashed plain secure
    weak strong enabled disabled provided changed updated denied failed error success present removed omitted filtered
    sensitive example sample default value input prompt result return await lambda function require include
    password passwd pass pwd passphrase secret token key apikey bearer basic credential credentials
    different forgotten stolen lost broken gone blank unique random simple longer shorter temporary
    description properties parameters username address database hostname timeout content message messages options
    version metadata created profile account confirm remember status format pattern source server domain schema
    """.split()  # noqa: SIM905
)
_LABEL = re.compile(r"(?i).*(?:passw|secret|token|api key)")
_EXPRESSION = re.compile(
    r"[!&*(\[{-]*(?:[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*(?:[(\[].*|<[A-Z].*|<\w+>.*)"
    r"|[A-Za-z_$][A-Za-z_$]*\d?(?:(?:[?!]?\.|->|::)[A-Za-z_$][A-Za-z_$]*\d{0,2})+[!?]?)"
    r"|[(\[{].*|![A-Za-z]+|[*&][a-z_-]+"
)


def is_code(word: str) -> bool:
    """Whether a word that has no quotation marks reads as a call, an index, an attribute or a generic type."""
    return bool(_EXPRESSION.fullmatch(word[:HEAD]))


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value))


def is_credential(value: str, proof: Proof) -> bool:
    value = value[:HEAD]
    if len(value) < 3 or _REFERENCE.fullmatch(value) or is_placeholder(value):
        return False
    if " " in value:
        words = re.findall(r"[a-z]+", value.lower())
        is_common = 3 * sum(word in _ORDINARY for word in words) >= len(words) > 0
        is_sentence = value.endswith((".", ":", "?")) or _LABEL.match(value) or is_common
        return proof is Proof.LITERAL and len(value) <= 80 and not is_sentence
    if proof is Proof.LITERAL:
        return value.lower() not in _ORDINARY and not _CONSTANT.fullmatch(value) and "\x7f\x7f" not in value
    if proof is Proof.UNUSUAL:
        if len(value) < 6 or "\x7f" in value or not re.search("[A-Za-z]", value):
            return False
        return bool(re.search(r"[\d!@#$%^&*+]", value)) or (len(value) >= 12 and not _WORDS.fullmatch(value))
    if _WORDS.fullmatch(value) or "\x7f" in value:
        return False
    has_both = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return len(value) >= (6 if has_both else 16) and (proof is Proof.GENERATED or len(value) >= 16)
