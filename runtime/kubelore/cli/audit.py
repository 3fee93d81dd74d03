"""`kubelore audit`."""

from itertools import islice
from typing import Annotated

import typer

from kubelore import limits
from kubelore.api.audit import READ_AUDIT, AuditEntry
from kubelore.cli.options import Namespace, time_option
from kubelore.cli.output import Format, Output, show
from kubelore.cli.session import connected
from kubelore.client.connection import pages


def audit(
    namespace: Namespace,
    action: Annotated[str | None, typer.Option(help="Such as write, recall, delete, hold, erase or refuse.")] = None,
    actor: Annotated[str | None, typer.Option(help="The caller's name.")] = None,
    entity: Annotated[str | None, typer.Option(help="An entity's id.")] = None,
    operation: Annotated[str | None, typer.Option(help="An operation's or a retention run's id.")] = None,
    since: Annotated[str | None, typer.Option(help="An ISO time; UTC if it has no zone.")] = None,
    until: Annotated[str | None, typer.Option(help="An ISO time, itself left out.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=2**31, help="The most entries to print.")] = 100,
    output: Output = Format.TABLE,
) -> None:
    """Read the audit log, newest first."""
    named = {"action": action and action.lower(), "actor": actor, "entity_id": entity, "operation_id": operation}
    times = {"since": time_option(since, "--since"), "until": time_option(until, "--until")}
    with connected() as connection:
        found = pages(
            connection, READ_AUDIT, namespace_id=namespace, limit=min(limit, limits.PAGE_SIZE), **named, **times
        )
        entries = list(islice((entry for page in found for entry in page.entries), limit))
    rows = (
        [each.at, each.actor, each.action, each.operation_id, _entities(each), each.detail or None] for each in entries
    )
    show(output, {"entries": entries}, ["at", "actor", "action", "operation", "entities", "detail"], rows)


def _entities(entry: AuditEntry) -> str | None:
    first, *others = entry.entity_ids or [""]
    return f"{first} +{len(others)}" if others else first or None
