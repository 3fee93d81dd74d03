"""The template of a SQL statement. It keeps the statement's own spelling, so it is right for the same engine."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from kubelore.processing.analysis import sql
from kubelore.processing.analysis.arguments import key_of
from kubelore.processing.analysis.attempts import Call
from kubelore.processing.processors.procedures.slots import Part, Slot, Spelled, words_of
from kubelore.processing.processors.procedures.sources import Sources

if TYPE_CHECKING:
    from sqlglot import exp
    from sqlglot.tokenizer_core import Token

_OPTIONAL = {"ALIAS", "ASC", "INNER"}
_LIKE_PATTERN = re.compile(r"(%?)(.*?)(%?)", re.DOTALL)
_FORMAT = re.compile(r"(?:%[A-Za-z]|YYYY|MM|DD|[\W_])*")
_DOLLAR_QUOTED = re.compile(r"(\$\w*\$)(.*)\1", re.DOTALL)
_OF_DATABASES = re.compile(r"sql|postgres|database|statement|(?:^| )(?:db|execute|run|query)(?: |$)")
_OPENING_COMMENTS = re.compile(r"(?>\s*+(?>--[^\n]*\n|/\*.*?\*/))++\s*", re.DOTALL)
_NOT_PROSE = re.compile(r"^\s*[A-Z]{4,}\s.*\b[A-Z]{2,}\b|^\s*DESC|[*=(_]", re.DOTALL)


def is_meant_as_sql(tool: str, key: str, text: str) -> bool:
    """A message such as "Delete Ann from contacts" parses as SQL too, and its words would pass for columns."""
    # A search tool has a `query` as well.
    named = " ".join(words_of(tool if key == "query" else f"{tool} {key}"))
    return bool(_OF_DATABASES.search(named) or _NOT_PROSE.search(text))


def uncommented(call: Call) -> Call:
    """The call without the comments before its SQL, which is recognised by its first word."""

    def bare(value: object) -> object:
        if isinstance(value, str) and (comments := _OPENING_COMMENTS.match(value)):
            return rest if sql.is_statement(rest := value[comments.end() :]) or sql.inspection(rest) else value
        return value

    given = call.arguments
    arguments = {key: bare(value) for key, value in given.items()} if isinstance(given, dict) else bare(given)
    return call if arguments == given else replace(call, arguments=arguments)


def statement_of(call: Call) -> str:
    """The SQL that the call ran, or empty if it ran none."""
    path, text = call.statement or ((), "")
    return text if text and is_meant_as_sql(call.name, key_of(path), text) else ""


def template(text: str, sources: Sources) -> list[Part] | None:
    """None unless `text` is SQL. Comments and aliases that may echo the user's request are left out."""
    if (parsed := sql.parse(text)) is None:
        return None
    import sqlglot
    from sqlglot import exp

    tree, dialect = parsed
    compared = dict.fromkeys(_quoted_names(tree, sources), "") | _compared(tree)
    renamed = _aliases(tree) | _table_aliases(tree, sources)
    places = _places(tree)
    tables = {each.alias.lower(): each.name.lower() for each in tree.find_all(exp.Table) if each.alias}
    tokens = sqlglot.tokenize(text.rstrip("; \t\r\n"), dialect)
    parts: list[Part] = []
    end = None
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        kind, spelling = token.token_type.name, " ".join(text[token.start : token.end + 1].split())
        if renamed.get(token.start) == "" or (kind == "ALIAS" and following and renamed.get(following.start) == ""):
            end = token.end
            continue
        if end is not None and token.start > end + 1:
            parts.append(Spelled(" ", ""))
        end = token.end
        if token.start in renamed:
            parts.append(renamed[token.start])
        elif kind == "VAR" and (quoted := _DOLLAR_QUOTED.fullmatch(token.text)):
            parts += ["'", Slot("", quoted[2]), "'"]
        elif token.start in places:
            parts.append(spelling)
        elif token.start in compared or (kind.endswith(("STRING", "NUMBER")) and not spelling.startswith('"')):
            parts += _value(token, spelling, compared.get(token.start))
        else:
            word = token.text.lower()
            parts.append(Spelled(spelling, "" if kind in _OPTIONAL else f"{tables.get(word, word)} "))
    return parts


def _value(token: "Token", spelling: str, column: str | None) -> Iterator[Part]:
    if token.token_type.name == "NUMBER":
        # As in LIMIT 1, or a share times 100.
        is_arithmetic = column is None and spelling in ("0", "1", "2", "100", "1.0", "100.0")
        yield spelling if is_arithmetic else Slot(column or "", float(spelling) if _is_number(spelling) else spelling)
    elif _FORMAT.fullmatch(token.text) and column is None:
        yield spelling
    else:
        pattern = _LIKE_PATTERN.fullmatch(token.text)
        assert pattern
        yield from (f"'{pattern[1]}", Slot(column or "", pattern[2]), f"{pattern[3]}'")


def _is_number(spelling: str) -> bool:
    return bool(re.fullmatch(r"\d{1,30}(?:\.\d+)?", spelling))


def _compared(tree: "exp.Expr") -> dict[int, str]:
    """The positions of the values that are compared, assigned or inserted, each with its column where that shows.

    Engines disagree on whether "text" is a string or a name, so its place in the statement decides.
    """
    from sqlglot import exp

    found = {}
    for node in tree.find_all(exp.Literal, exp.Column):
        written = node.this if isinstance(node, exp.Column) else node
        is_name = isinstance(node, exp.Column) and (node.table or not written.args.get("quoted"))
        if is_name or "start" not in written.meta:
            continue
        side: exp.Expr = node
        while isinstance(side.parent, exp.Func | exp.Paren | exp.Neg) and not isinstance(
            side.parent, exp.Predicate | exp.Connector | exp.AggFunc
        ):
            side = side.parent
        if isinstance(side.parent, exp.Predicate) and side is not side.parent.this:
            column = side.parent.this.find(exp.Column)
            found[written.meta["start"]] = column.name if column else ""
        elif isinstance(side.parent, exp.Tuple) or (side is not node and node.is_string and not _is_format(node)):
            found[written.meta["start"]] = ""
    return found


def _quoted_names(tree: "exp.Expr", sources: Sources) -> list[int]:
    """The positions of strings with a name in them, which in double quotes would otherwise pass for columns."""
    from sqlglot import exp

    strings = (each for each in tree.find_all(exp.Literal) if each.is_string and "start" in each.meta)
    return [each.meta["start"] for each in strings if sources.has_proper_name(each.name)]


def _places(tree: "exp.Expr") -> set[int]:
    """The positions of the numbers that stand for a selected column, as in `GROUP BY 3`."""
    from sqlglot import exp

    numbers = (each for each in tree.find_all(exp.Literal) if each.is_int and len(each.name) < 3)
    return {each.meta.get("start", -1) for each in numbers if isinstance(each.parent, exp.Group | exp.Ordered)}


def _table_aliases(tree: "exp.Expr", sources: Sources) -> dict[int, str]:
    """A neutral name for each position of an alias of a table, subquery or CTE that repeats a name of the user's."""
    from sqlglot import exp

    derived = {each.alias.lower() for each in tree.find_all(exp.CTE)}
    tables = {each.name.lower() for each in tree.find_all(exp.Table)} - derived
    real = words_of(" ".join([*tables, *(each.name for each in tree.find_all(exp.Column))]))
    private = [
        each.name.lower() for each in tree.find_all(exp.TableAlias) if sources.names_given(each.name).difference(real)
    ]
    return {
        each.meta["start"]: f"source{private.index(each.name.lower()) + 1}"
        for each in tree.find_all(exp.Identifier)
        if each.name.lower() in private and "start" in each.meta
    }


def _is_format(literal: "exp.Expr") -> bool:
    return bool(_FORMAT.fullmatch(literal.name))


def _aliases(tree: "exp.Expr") -> dict[int, str]:
    """For each position of a column alias: a neutral name, or nothing if the statement never refers to the alias."""
    from sqlglot import exp

    renamed: dict[int, str] = {}
    columns = list(tree.find_all(exp.Column))
    aliases = [each for each in tree.find_all(exp.Alias) if "start" in each.args["alias"].meta]
    for alias in aliases:
        uses = [each for each in columns if each.name.lower() == alias.alias.lower() and "start" in each.this.meta]
        if any(each.find_ancestor(exp.Alias) is alias for each in uses):
            continue  # It is named after its own column.
        name = f"n{len(set(renamed.values()) - {''}) + 1}" if uses else ""
        name = next((renamed[at] for each in uses if (at := each.this.meta["start"]) in renamed), name)
        renamed |= {each.meta["start"]: name for each in (alias.args["alias"], *(use.this for use in uses))}
    return renamed
