"""`kubelore.secrets`."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, get_args

from pydantic import Field

from kubelore.hooks.redaction.curl import curl_passwords
from kubelore.hooks.redaction.patterns import Folded, Pattern
from kubelore.hooks.redaction.redactor import Redactor, RedactorConfig
from kubelore.hooks.redaction.spans import Span

Usual = Literal[
    "aws_key",
    "google_key",
    "github_token",
    "gitlab_token",
    "slack_token",
    "stripe_key",
    "anthropic_key",
    "openai_key",
    "private_key",
    "url_password",
    "bearer_token",
]
OptIn = Literal["jwt", "assignment", "hex", "base64"]

# Between a name and its value: in a shell, a header, YAML or JSON text, or between a real key and its value.
_IS = r"""["']?\]?[ \t]*(?:=>|:=|[:=\x00])[ \t]*["']?"""
_KEY_KIND = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"

_PATTERNS: dict[Usual | OptIn, list[str]] = {
    "aws_key": [
        r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
        rf"(?i:secret[ _-]?access[ _-]?key|aws[ _-]?secret(?:[ _-]?key)?|session[_-]?token)"
        rf"(?:(?: \[\S*\])?{_IS}| is |[ \t]+|>)([A-Za-z0-9/+]{{40,}}={{0,2}})",
        # The file of credentials that the console offers, where the secret follows its id.
        r"(?:AKIA|ASIA)[A-Z0-9]{16}[,: \t]+([A-Za-z0-9/+]{40})(?:$|[^A-Za-z0-9/+])",
    ],
    "google_key": [r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|\bya29\.[\w.-]{20,}[\w-]"],
    "github_token": [r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}"],
    "gitlab_token": [r"\bgl(?:pat|dt|rt|ptt|cbt|ft|oas|imt|agent|soat)-[\w-]{20,}(?:\.\w{2}\.\w+|\.\w{9}\b)?"],
    "slack_token": [
        r"(?:(?:xoxe\.)?xox[a-eoprs]|xapp)-\d[A-Za-z0-9-]{9,}|https://hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}"
    ],
    "stripe_key": [r"\b(?:[sr]k_(?:live|test|prod)|whsec)_[A-Za-z0-9]{16,}"],
    "anthropic_key": [r"(?:\b|_|%\w\w)(sk-ant-[\w-]{20,})"],
    "openai_key": [r"(?:\b|_|%\w\w)(sk-(?:(?:proj|svcacct|admin|None)-[\w-]{20,}|[A-Za-z0-9]{20,}))"],
    # A block that was cut off before its end still gives away its lines.
    "private_key": [
        rf"-----BEGIN {_KEY_KIND}(?:(?:-?[^\x00-])*-----END {_KEY_KIND}|(?:[\s\x00]*[A-Za-z0-9+/=]{{16,}})+)"
    ],
    "url_password": [
        r"""://[^\s/:"\x00]*:([^\s/"\x00]+)@[\w\[]""",
        # A slash ought to be escaped in a password, and seldom is. No port begins with a letter.
        r"""://[\w.-]*:([A-Za-z][^\s@"\x00]{0,127})@[\w\[]""",
        r"""(?i)(?:[?&](?:password|passwd|pwd)|;password)=([^\s&;#"'\x00]+)""",
    ],
    "bearer_token": [
        rf"(?i)authorization{_IS}(?:bearer|basic|token) +([\w.~+/-]+=*)",
        r"(?i)\bbearer +([\w.~+/-]{15,}[\w~+/-]=*)",
    ],
    "jwt": [r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"],
    "assignment": [
        rf"(?i)(?:password|passwd|pwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key){_IS}"
        r"""([^\s"'\x00,;&]{6,})"""
    ],
    "hex": [r"\b[0-9a-fA-F]{32,}\b"],
    "base64": [r"[A-Za-z0-9+/]{40,}={0,2}"],
}
_VARIABLE = re.compile(r"\$\{.*\}|\$\(.*|\$[A-Z_]+|\{.*\}|<.*>|%s|\*+")
_LOOKALIKES = {
    "url_password": re.compile(rf"{_VARIABLE.pattern}|\d+[?#].*"),  # The second is a port, and a query with an @.
    "bearer_token": re.compile(
        r"auth[a-z-]*|(?:your|token)[_-][a-z_-]+|expired|invalid|missing|required|[A-Z]+(?:_[A-Z]+)+|TOKEN|\.+"
    ),
    "assignment": _VARIABLE,
    "base64": re.compile(r"\D*|[^A-Z]*|[^a-z]*"),
}


class SecretsConfig(RedactorConfig):
    detect: list[Usual | OptIn] = Field(default_factory=lambda: list(get_args(Usual)))
    """The kinds to look for. By default, those that have a telling prefix or place."""
    also_detect: list[OptIn] = Field(default_factory=list)
    """Kinds to add to `detect`. They are off by default, since hashes, ids and code look just like them."""


class Secrets(Redactor):
    """Redacts API keys, tokens, private keys and passwords in URLs."""

    id = "kubelore.secrets"
    version = "1"
    config_model = SecretsConfig

    def __init__(self, config: SecretsConfig) -> None:
        super().__init__(config)
        kinds = [kind for kind in _PATTERNS if kind in (*config.detect, *config.also_detect)]
        self._finders: list[tuple[Usual | OptIn, Callable[[Folded], Iterator[tuple[int, int, str]]]]] = [
            (kind, Pattern(pattern).find) for kind in kinds for pattern in _PATTERNS[kind]
        ]
        if "url_password" in kinds:
            self._finders.append(("url_password", curl_passwords))

    def find(self, text: str) -> Iterator[Span]:
        folded = Folded(text)
        for kind, find in self._finders:
            lookalike = _LOOKALIKES.get(kind)
            for start, end, value in find(folded):
                if not (lookalike and lookalike.fullmatch(value)):
                    yield Span(start, end, kind.upper())
