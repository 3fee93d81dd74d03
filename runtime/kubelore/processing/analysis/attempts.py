"""A run's tool calls, the errors among them, and the calls that recovered from those."""

import shlex
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kubelore.caching import cached_property
from kubelore.processing.analysis import commands, sql
from kubelore.processing.analysis.arguments import Path, key_of, leaves, parse_arguments
from kubelore.processing.analysis.commands import Command
from kubelore.processing.analysis.vocabulary import parts_of
from kubelore.trajectories.model import Trajectory
from kubelore.trajectories.steps import steps

_RETRIES_CONSIDERED = 10
PROGRAM_KEYS = ("", "command", "cmd", "code", "script", "keystrokes")
_SHELL_KEYS = ("command", "cmd")
_READ_CHARS = 2_000
_PROGRAM_CHARS = 10_000
_READING = {
    *("get", "list", "read", "search", "find", "lookup", "view", "show", "describe", "browse"),
    *("glob", "grep", "think", "todo", "calculate"),
}


@dataclass(frozen=True)
class Call:
    """A tool call and its result. `made` and `answered` index `context_messages` followed by `messages`."""

    name: str
    arguments: Any
    result: str
    failed: bool
    made: int
    answered: int

    def quotes(self, values: Sequence[Any]) -> bool:
        """Whether the start of the result contains any of the first ten `values`."""
        opening = self.result[:_READ_CHARS]
        return any(len(text) > 2 and text in opening for text in map(str, values[:10]))

    @cached_property
    def program(self) -> str:
        """The shell command or code that the call ran, or empty if it ran none."""
        if self.statement:
            return ""
        if isinstance(self.arguments, dict) and isinstance(argv := self.arguments.get("command"), list):
            words = list(map(str, argv))
            return (words[2] if words[1:2] in (["-c"], ["-lc"]) and words[2:] else shlex.join(words))[:_PROGRAM_CHARS]
        texts = [(key_of(path), str(value)) for path, value in leaves(self.arguments)]
        # A single word is more often a voucher code, or an editor's action on a path, than a program.
        alone = all(key != "path" for key, _ in texts)
        programs = (t for key, t in texts if key in PROGRAM_KEYS and (" " in t or (key in _SHELL_KEYS and alone)))
        return "\n".join(programs)[:_PROGRAM_CHARS]

    @cached_property
    def commands(self) -> list[Command]:
        return commands.read(self.program) if self.program else []

    @cached_property
    def statement(self) -> tuple[Path, str] | None:
        """The argument that holds SQL, and its text."""
        texts = ((path, value) for path, value in leaves(self.arguments) if isinstance(value, str))
        return next(((path, text) for path, text in texts if sql.is_statement(text) or sql.inspection(text)), None)

    @cached_property
    def inspection(self) -> str:
        """How the call looked up a database's schema, or empty if it did not."""
        return sql.inspection(self.statement[1]) if self.statement else ""

    @property
    def only_reads(self) -> bool:
        """Whether the call seems to have changed nothing, going by its commands or else by the tool's name."""
        if self.commands:
            return ">" not in self.program.replace("2>", "") and all(each.only_reads for each in self.commands)
        return bool(self.inspection) or is_reader(self.name)


class Attempts:
    def __init__(self, trajectory: Trajectory) -> None:
        run = (*trajectory.context_messages, *trajectory.messages)
        self.calls = [
            Call(
                step.call.function.name,
                parse_arguments(step.call.function.arguments),
                step.result.content or "",
                step.result.failed,
                step.index,
                step.result_index,
            )
            for step in steps(run)
            if step.result is not None and step.result_index is not None
        ]
        self._successes = [call for call in self.calls if not call.failed]
        by_tool: dict[str, list[Call]] = {}
        for call in self._successes:
            by_tool.setdefault(call.name, []).append(call)
        self._failures = [(call, _retry(call, by_tool.get(call.name, []))) for call in self.calls if call.failed]
        self.recoveries = [(failed, retry) for failed, retry in self._failures if retry]
        self.errors: dict[int, tuple[int, ...]] = {index: () for index, message in enumerate(run) if message.failed}
        """Maps each error's position to the positions of its call and, if there is one, of the retry and its result."""
        for failed, retry in self._failures:
            self.errors[failed.answered] = (failed.made, retry.made, retry.answered) if retry else (failed.made,)

    def episodes(self) -> Iterator[tuple[int, int]]:
        """Yield the (first, last) positions of each call and its result, and of each error and its correction."""
        yield from ((call.made, call.answered) for call in self.calls)
        for failed, retry in self._failures:
            # With no retry, the correction is whichever call worked next.
            for correction in [retry] if retry else _after(failed, self._successes, 1):
                yield failed.made, correction.answered


def is_reader(tool: str) -> bool:
    """Whether a tool's name says that it only reads."""
    return not _READING.isdisjoint(map(str.lower, parts_of(tool)))


def first_new(trajectory: Trajectory) -> int:
    """Return the position of the first message that earlier batches have not covered.

    Tool results at the end of `context_messages` count as new, since no earlier batch includes a response to them.
    """
    history = trajectory.context_messages
    return next((index + 1 for index in reversed(range(len(history))) if history[index].role != "tool"), 0)


def _after(failed: Call, calls: Sequence[Call], limit: int) -> Sequence[Call]:
    """Return calls made after the error was seen. A call made in parallel with the failed one cannot correct it."""
    start = bisect_right(calls, failed.answered, key=lambda call: call.made)
    return calls[start : start + limit]


def _retry(failed: Call, successes: Sequence[Call]) -> Call | None:
    """Find the successful call that is most like the failed one. For a shell, it must run the same commands."""
    later = _after(failed, successes, _RETRIES_CONSIDERED)
    if failed.program:
        tried = [each for each in failed.commands if each.words[0] != "cd"]
        again = (call for call in later if all(commands.counterpart(each, call.commands) for each in tried))
        return next(again if tried else (call for call in later if call.program == failed.program), None)
    if failed.statement:
        # A schema lookup prepares for a retry, but is not itself the retry.
        return next((call for call in later if failed.inspection or not call.inspection), None)
    sent = {(path, str(value)) for path, value in leaves(failed.arguments)}
    later = [call for call in later if not call.inspection]
    return max(later, key=lambda call: sum((p, str(v)) in sent for p, v in leaves(call.arguments)), default=None)
