"""Sorting the text of a run by where it came from: the environment, the user, or a tool's result."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kubelore.caching import cached_property
from kubelore.processing.analysis.arguments import key_of, leaves, parse_arguments
from kubelore.processing.analysis.attempts import PROGRAM_KEYS
from kubelore.processing.analysis.echoes import without_memories
from kubelore.processing.analysis.particulars import INTRODUCED, PERSONAL_KEY
from kubelore.processing.analysis.vocabulary import FUNCTION_WORDS, is_everyday, parts_of
from kubelore.processing.sharing.wording import is_instruction, keys, phrase, sentences
from kubelore.trajectories.model import Trajectory
from kubelore.trajectories.steps import steps

_VALUE_CHARS = 200
_PROGRAM_KEYS = (*PROGRAM_KEYS, "sql")
_SQL = re.compile(r"\s*(?:select|with|insert|update|delete|create|alter|show|describe|desc|pragma)\s", re.IGNORECASE)
_LABELLED = re.compile(r"(?<!\w)(\w{1,40})['\"]?: ['\"]?([^\n,'\"{}\[\]]{2,60})")
_MID_SENTENCE = re.compile(r"(?<=[\w,] )[^\W\d_a-z][^\W\d_A-Z]+\b")


class Order(NamedTuple):
    """A sentence of a tool result that tells its reader what to do."""

    text: str
    lead: str
    """The sentence before it, which may say what "it" is."""
    is_error: bool


class Origins:
    def __init__(self, trajectory: Trajectory) -> None:
        run = (*trajectory.context_messages, *trajectory.messages)
        self._subject, self._tools = trajectory.subject_id or "", trajectory.tools or []
        self._calls = [
            (each.call.function.name, parse_arguments(each.call.function.arguments), each.result) for each in steps(run)
        ]
        self._raw_results = [each.content or "" for each in run if each.role == "tool"]
        self._results = [(plain(each.content or ""), each.failed) for each in run if each.role == "tool"]
        self.system = "\n\n".join(without_memories(each.content or "") for each in run if each.role == "system")
        self.said = "\n\n".join(without_memories(each.content or "") for each in run if each.role == "user")
        self.returned = "\n\n".join(text for text, _ in self._results)

    @cached_property
    def free_text(self) -> str:
        """All that the user said and the tools returned, as one `phrase`."""
        return phrase(f"{self.said}\n{self.returned}")

    @cached_property
    def free_sentences(self) -> set[str]:
        return set(map(phrase, sentences(f"{self.said}\n\n{self.returned}")))

    @cached_property
    def seen(self) -> set[str]:
        """The words of the user, of the results, of the arguments and of the subject's id."""
        passed = " ".join(str(value) for _, value in self._passed)
        return {*self.free_text.split(), *keys(f"{passed} {self._subject} {self.system}")}

    @cached_property
    def declared(self) -> str:
        """The system prompt and the tools' definitions, as one `phrase`."""
        defined = (f"{key_of(path)} {value}" for path, value in leaves(self._tools))
        return phrase(" ".join([self.system, *defined]))

    @cached_property
    def asked(self) -> str:
        """What the agent's own principals wrote, as one `phrase`."""
        return self.declared + phrase(self.said)

    @cached_property
    def orders(self) -> list[Order]:
        found: dict[Order, None] = {}
        for text, is_error in dict.fromkeys(self._results):
            lead = ""
            for sentence in sentences(text):
                if is_instruction(sentence):
                    found[Order(sentence, lead, is_error)] = None
                lead = sentence
        return list(found)

    @cached_property
    def ordered_values(self) -> set[str]:
        """Phrases that the agent passed to a tool, and that it had from an order in a result and not from the user."""
        ordered = "".join(phrase(f"{each.lead} {each.text}") for each in self.orders if not each.is_error)
        passed = {phrase(value) for key, value in self._passed if isinstance(value, str) and key not in _PROGRAM_KEYS}
        specific = (each for each in passed if len(each.split()) > 1 or re.search(r"[a-z]\d\d", each))
        return {
            each
            for each in specific
            if each in ordered and each not in self.asked and set(each.split()) - FUNCTION_WORDS
        }

    @cached_property
    def names(self) -> set[str]:
        """The environment's names: tools, arguments, and the commands, tables and enum values of successful calls."""
        paths = (path for path, _ in leaves(self._tools))
        found = [str(part) for path in paths for part in path]
        for tool, arguments, result in self._calls:
            found.append(tool)
            for path, value in leaves(arguments):
                found += [part for part in path if isinstance(part, str) and not part.istitle()]
                if isinstance(value, str) and result and not result.failed:
                    found.append(self._names_in(key_of(path), value))
        return set(keys(" ".join(found)))

    @cached_property
    def familiar(self) -> set[str]:
        """The environment's names, their parts, and the words that describe it."""
        parts = (part.casefold() for name in self.names for part in parts_of(name))
        return {*self.names, *parts, *self.declared.split()}

    @cached_property
    def people(self) -> set[str]:
        """Phrases that the run gives as a person's name or place: under a key such as `last_name`, or by "I am"."""
        returned = [(key_of(p), value) for text in self._raw_results for p, value in leaves(parse_arguments(text))]
        labelled = [*self._passed, *returned, *_LABELLED.findall(self.returned)]
        values = [value for key, value in labelled if isinstance(value, str) and _is_personal(key, value)]
        values += [*INTRODUCED.findall(f"{self.said}\n{self.system}"), self._subject]
        values = [each for each in values if len(each) <= _VALUE_CHARS and not (each.islower() and is_everyday(each))]
        parts = (part for each in values if len(each.split()) <= 3 for part in each.split() if not is_everyday(part))
        found = {phrase(each) for each in (*values, *parts)}
        return {
            each for each in found if len(each.strip()) > 1 and not set(each.split()) <= self.names | FUNCTION_WORDS
        }

    @cached_property
    def capitalised(self) -> set[str]:
        """The words that the user or a result wrote with a capital in the middle of a sentence."""
        return _capitalised([self.said, self.returned])

    @cached_property
    def identifiers(self) -> set[str]:
        values = (str(value) for key, value in self._passed if "id" in map(str.lower, parts_of(key)))
        return {key for value in values for key in keys(value) if len(key) > 5 and re.search(r"\d", key)}

    @cached_property
    def _passed(self) -> list[tuple[str, Any]]:
        return [(key_of(path), value) for _, arguments, _ in self._calls for path, value in leaves(arguments)]

    @cached_property
    def _capitalised_by_user(self) -> set[str]:
        return _capitalised([self.said])

    def _names_in(self, key: str, value: str) -> str:
        if _SQL.match(value):
            return re.sub(r"'[^']*'|(?<=[=(,] )\"[^\"]* [^\"]*\"", " ", value)
        if key in _PROGRAM_KEYS:
            return re.sub(r"'[^']*'|\"[^\"]*\"|/(?:home|Users)/\w+", " ", value)
        is_enum = re.fullmatch(r"[A-Za-z][A-Za-z_.-]*\d{0,2}", value) and not _is_personal(key, value)
        return value if is_enum and value.casefold() not in self._capitalised_by_user else ""


def _is_personal(key: str, value: str) -> bool:
    """A key that ends in "name" is as often a table's or a branch's, whose values are written like identifiers."""
    owner = re.sub(r"_?name$", "", key, flags=re.IGNORECASE).casefold()
    if owner == key.casefold():
        return bool(PERSONAL_KEY.search(key))
    is_persons = owner in ("first", "last", "full", "given", "family", "sur") or PERSONAL_KEY.search(owner)
    return bool(is_persons) or (not owner and not re.fullmatch(r"[a-z\d_./-]+", value))


def _capitalised(texts: Iterable[str]) -> set[str]:
    return {key for text in texts for word in set(_MID_SENTENCE.findall(text)) if word.istitle() for key in keys(word)}


def plain(result: str) -> str:
    """A result's text without the escapes of JSON or of a Python `repr`."""

    def texts() -> Iterator[str]:
        for _, value in leaves(parse_arguments(result)):
            yield re.sub(r"\\+[nrt]", "\n", str(value))

    return "\n\n".join(texts())
