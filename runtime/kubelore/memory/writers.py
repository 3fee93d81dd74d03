"""What is left of an entity when some of its writers are lost, to an erasure or an undo."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from kubelore.memory.metadata import LEGAL_HOLD, SOURCE_TASK_ID
from kubelore.store import lineage
from kubelore.store.lineage import Link

IsLost = Callable[[Link], bool]
_ABSENT = object()


def is_governing(key: str) -> bool:
    """Whether a metadata key records a hold or a flag, rather than something that a writer said."""
    return key == LEGAL_HOLD or key.startswith("retention_")


def survives(links: Iterable[Link], text_version: int, is_lost: IsLost) -> bool:
    writers = [link for link in links if link.text_version == text_version and link.role != "supports"]
    return not any(map(is_lost, writers)) or lineage.survives([(link.role, is_lost(link)) for link in writers])


def partners(links: Sequence[Link], is_lost: IsLost) -> list[Link]:
    """Those who wrote a text jointly with a lost source. They must not come to count as having written it alone."""
    broken = {link.text_version for link in links if link.role == "merged" and is_lost(link)}
    return [each for each in links if each.role == "merged" and each.text_version in broken and not is_lost(each)]


def without_theirs(
    history: Sequence[Mapping[str, Any]], lost: Sequence[Link]
) -> Callable[[dict[str, Any]], dict[str, Any]]:
    """An edit that removes the metadata values that the lost writers' operations set.

    Where the first versions have been pruned, the oldest one that remains may hold anything that they wrote.
    """
    operations = {link.operation_id for link in lost if link.role != "supports"}
    theirs: list[tuple[str, Any]] = [(SOURCE_TASK_ID, link.source) for link in lost]
    before: Mapping[str, Any] = {}
    for index, version in enumerate(history):
        if version["operation_id"] in operations or (operations and index == 0 and version["event"] != "ADD"):
            theirs += [pair for pair in version["metadata"].items() if before.get(pair[0], _ABSENT) != pair[1]]
        before = version["metadata"]
    theirs = [(key, value) for key, value in theirs if not is_governing(key)]
    return lambda metadata: {key: value for key, value in metadata.items() if (key, value) not in theirs}
