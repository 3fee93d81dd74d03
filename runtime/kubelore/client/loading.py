"""Sending any number of records to `import`, in batches that fit a request."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from kubelore import limits
from kubelore.api.transfer import IMPORT, Ledger, Record
from kubelore.client.connection import Connection
from kubelore.errors import InvalidInput, TooLarge

Placed = tuple[str, Record | Ledger | InvalidInput]

_BATCH_RECORDS = 200
_BATCH_BYTES = 4 * limits.MIB


@dataclass
class Loaded:
    added: int = 0
    present: int = 0
    """Already in the namespace."""
    erased: int = 0
    """Left out, since they date from before an erasure."""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def load(connection: Connection, namespace_id: str, items: Iterable[Placed]) -> Loaded:
    """A bad item is reported by its place, and the others go in."""
    loaded = Loaded()
    joined: dict[str | None, str] = {}
    for records, ledger in _batches(items, loaded):
        ledger = ledger and _following(joined, ledger)
        request = IMPORT.build(namespace_id=namespace_id, records=[record for _, record in records], ledger=ledger)
        try:
            reply = connection.call(IMPORT, request)
        except TooLarge as error:
            # A record of that size is alone in its batch.
            if len(records) != 1:
                raise
            loaded.errors.append(f"{records[0][0]}: {error}; import it straight into the database instead")
            continue
        loaded.warnings += [warning for warning in reply.warnings if warning not in loaded.warnings]
        for (place, record), result in zip(records, reply.results, strict=True):
            loaded.added += result.event == "ADD"
            loaded.present += result.event in ("NONE", "UPDATE")
            loaded.erased += result.event == "ERASED"
            if record.id and result.id and result.id != record.id:
                joined[record.id] = result.id
            if result.error:
                loaded.errors.append(f"{place}: {result.error}")
    return loaded


def _following(joined: Mapping[str | None, str], ledger: Ledger) -> Ledger:
    """A record whose text was here already has joined an entity with another id, and its holds must go with it."""
    holds = [hold.model_copy(update={"entity_id": joined.get(hold.entity_id, hold.entity_id)}) for hold in ledger.holds]
    return ledger.model_copy(update={"holds": holds})


def _batches(items: Iterable[Placed], loaded: Loaded) -> Iterator[tuple[list[tuple[str, Record]], Ledger | None]]:
    records: list[tuple[str, Record]] = []
    size = 0
    for place, item in items:
        if isinstance(item, InvalidInput):
            loaded.errors.append(f"{place}: {item}")
            continue
        weight = len(item.model_dump_json().encode())
        if records and (isinstance(item, Ledger) or len(records) == _BATCH_RECORDS or size + weight > _BATCH_BYTES):
            yield records, None
            records, size = [], 0
        if isinstance(item, Ledger):
            yield [], item
        else:
            records.append((place, item))
            size += weight
    yield records, None
