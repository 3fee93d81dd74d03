"""Before Python 3.11.5, `(?:…)*+` can go on from the wrong place, and so miss a secret. `(?>…)*+` means the same.

Debian 12 has 3.11.2. This test reads the expressions, so it fails on any version.
"""

import gc
import importlib
import pkgutil
import re
from re import _constants, _parser

import pytest

import kubelore

# These need an agent framework, or run when they are imported.
SKIPPED = ("kubelore.integrations.", "kubelore.store.migrations.", "kubelore.__main__")
SOUND = {_constants.ATOMIC_GROUP, _constants.LITERAL, _constants.NOT_LITERAL, _constants.ANY, _constants.IN}


def misreads(node):
    if isinstance(node, tuple) and node[0] is _constants.POSSESSIVE_REPEAT:
        (first, _), *others = node[1][2]
        if others or first not in SOUND:
            return True
    return isinstance(node, tuple | list | _parser.SubPattern) and any(map(misreads, node))


def expressions(value, seen):
    """Those that a module holds, directly or inside containers and Kubelore's own objects."""
    if id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | tuple | list | set | frozenset) or type(value).__module__.startswith("kubelore"):
        for each in gc.get_referents(value):
            yield from expressions(each, seen)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("x|(y(?:ab?c)*+)", True), ("(?:(?!C).){0,3}+", True), ("(?>ab?c)*+", False), (r"[ab]++.*+\s?+", False)],
)
def test_the_check_tells_the_two_forms_apart(pattern, expected):
    assert misreads(_parser.parse(pattern)) == expected


def test_each_group_that_is_repeated_possessively_is_atomic():
    names = [each.name for each in pkgutil.walk_packages(kubelore.__path__, "kubelore.")]
    modules = [importlib.import_module(name) for name in names if not name.startswith(SKIPPED)]
    found = list(expressions([vars(module) for module in modules], set()))
    assert len(found) > 100
    assert [each.pattern for each in found if misreads(_parser.parse(each.pattern, each.flags))] == []
