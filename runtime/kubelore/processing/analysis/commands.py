"""Reads shell scripts with tree-sitter, which is imported on first use."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from kubelore.caching import cached_property
from kubelore.processing.analysis.vocabulary import is_all_common

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_MOST_COMMANDS = 20
_WORD = re.compile(r"[a-z][a-z:._-]{0,30}|\+[rwx]")
_FLAG = re.compile(r"--[a-z][a-z\d-]{0,40}(?==|$)|-[A-Za-z]{1,3}$|-[a-z]+(?:-[a-z]+)+(?==|$)|-D[a-z][A-Za-z.]+(?==|$)")
_FILE = re.compile(r"\.\w{1,4}$")
_LAUNCHERS = {"run", "exec", "compose", "-m", "sudo", "npx"}
_READERS = {
    *("ls", "cat", "head", "tail", "less", "grep", "rg", "find", "fd", "pwd"),
    *("echo", "printf", "which", "type", "wc", "stat", "file", "tree", "du", "df"),
    *("ps", "env", "printenv", "whoami", "date", "diff", "sort", "uniq", "awk", "jq"),
    *("test", "true", "id", "uname", "nl"),
}
_TAKE_OPERANDS = _READERS | {
    *("cd", "mkdir", "rmdir", "rm", "cp", "mv", "touch", "ln", "chown", "ssh"),
    *("scp", "su", "kill", "sed", "source", "curl", "wget"),
}
_READING_SUBCOMMANDS = {
    *("status", "log", "logs", "diff", "show", "list", "ls", "get", "describe", "branch"),
    *("remote", "help", "version", "info"),
}


@dataclass(frozen=True)
class Command:
    """One simple command. The commands that only filter its output are not read."""

    words: tuple[str, ...]
    variables: tuple[str, ...]
    """The assignments before it, such as `CI=1`."""
    is_piped: bool

    @cached_property
    def head(self) -> tuple[str, ...]:
        """The program and its subcommands, such as `npm run build`, without the operands, which may be private."""
        head = list(self.words[:1])
        for word in self.words[1:4]:
            is_subcommand = len(head) == 1 and head[0] not in _TAKE_OPERANDS and not _FILE.search(word)
            is_word = _WORD.fullmatch(word) or (word == "-m" and head[-1].startswith("python"))
            if not (is_word and (is_subcommand or head[-1] in _LAUNCHERS)):
                break
            head.append(word)
        return tuple(head)

    @property
    def flags(self) -> list[str]:
        """The options, without their values."""
        return list(dict.fromkeys(flag[0] for word in self.words[len(self.head) :] if (flag := _FLAG.match(word))))

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[len(self.head) :] if not word.startswith("-")]

    @property
    def only_reads(self) -> bool:
        if self.words[0] == "sed":
            return "-i" not in self.flags
        asks = not {"--version", "--help"}.isdisjoint(self.flags)
        return asks or self.words[0] in _READERS or not _READING_SUBCOMMANDS.isdisjoint(self.head[1:])

    @property
    def name(self) -> str:
        """The head as it may be shared. Empty for a script whose path may name a person."""
        if not self.words:
            return ""
        program = self.words[0]
        if re.fullmatch(r"(?:\./)?[a-z][a-z\d+-]{0,30}(?:\.\d+)?", program):
            return " ".join(self.head)
        is_plain = re.fullmatch(r"(?:\./)?\.?\w[\w/.-]{0,60}", program) and is_all_common(program.removesuffix(".sh"))
        return " ".join(self.head) if is_plain else ""


def read(script: str) -> list[Command]:
    """The script's commands in order. Empty if it is not valid shell, as the source of another language rarely is."""
    if (root := parse(script)) is None:
        return []
    commands: list[Command] = []
    waiting = [(root, False)]
    while waiting and len(commands) < _MOST_COMMANDS:
        node, is_piped = waiting.pop()
        if node.type == "command":
            command = of_node(node, is_piped=is_piped)
            commands += [command] if command.words else []
        elif node.type == "declaration_command":
            commands.append(Command(("export",), _variables(node), is_piped))
        elif node.type == "pipeline":
            waiting.append((node.children[0], True))
        else:
            waiting += [(child, is_piped) for child in reversed(node.named_children)]
    return commands


def parse(script: str) -> "Node | None":
    from tree_sitter import Parser

    root = Parser(_bash()).parse(script.encode(errors="replace")).root_node
    return None if root.has_error else root


def of_node(node: "Node", *, is_piped: bool = False) -> Command:
    parts = (*node.children_by_field_name("name"), *node.children_by_field_name("argument"))
    return Command(tuple(map(text_of, parts)), _variables(node), is_piped)


def _variables(node: "Node") -> tuple[str, ...]:
    return tuple(text_of(each) for each in node.children if each.type == "variable_assignment")


def counterpart(failed: Command, later: list[Command]) -> Command | None:
    """The command that tries `failed` again: the same one, the same under a launcher, or another version of it."""

    def is_again(command: Command) -> bool:
        size, old, new = len(failed.words), failed.words[0], command.words[0]
        is_variant = command.words[1:] == failed.words[1:] and (new.startswith(old) or old.startswith(new))
        launcher = command.words[:-size] if command.words[-size:] == failed.words else ()
        is_launched = bool(launcher) and (launcher[-1] in _LAUNCHERS or launcher[0] in ("bash", "sh"))
        return command.head == failed.head or is_variant or is_launched

    alike = [command for command in later if is_again(command)]
    return next((command for command in alike if command.words == failed.words), next(iter(alike), None))


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
