"""`kubelore retention`: run a policy, read reports, and restore a run."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from kubelore.api import retention as api
from kubelore.api.retention import OUTCOMES
from kubelore.cli.options import Namespace, time_option
from kubelore.cli.output import Format, Output, note, progress, show, show_line
from kubelore.cli.reports import Report, ReportFormat, ReportOutput, print_report, stored_report
from kubelore.cli.session import ask, connected
from kubelore.client.connection import pages
from kubelore.errors import InvalidInput

app = typer.Typer(help="Forget by policy, read the reports, and restore.")

_ROWS_SHOWN = 20
_FILE_SUFFIXES = (".yaml", ".yml", ".json")


RunId = Annotated[str, typer.Argument(help="From `kubelore retention list`, or a policy's status.")]


@app.command()
def run(
    policy: Annotated[
        str | None, typer.Option(help="An applied policy's name, a resource file, or a file of `rules`.")
    ] = None,
    namespace: Annotated[str | None, typer.Option("--namespace", "-n", help="TENANT or TENANT.NAME.")] = None,
    files: Annotated[Path | None, typer.Option(help="Sweep a .evolve/ file store instead of a namespace.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Delete and flag. Without it, only report.")] = False,
    as_of: Annotated[str | None, typer.Option(help="Report what a run at this ISO time would do.")] = None,
    approve: Annotated[bool, typer.Option("--approve", help="Delete even more than maxDeletePercent.")] = False,
    output: ReportOutput = ReportFormat.TABLE,
) -> None:
    """Sweep a namespace; a dry run by default. Exits 1 if an entity was refused or the run needs approval."""
    if as_of is not None and apply:
        raise InvalidInput("--as-of cannot be used with --apply: an applied run measures ages now")
    when = time_option(as_of, "--as-of")
    if files is not None and namespace is None:
        _finish(_of_files(files, None if policy is None else Path(policy), apply, when, approve), output)
    elif files is None and namespace is not None and policy is not None:
        fields = {"dry_run": not apply, "as_of": when, "approve": approve, **_policy(policy, namespace)}
        request = api.RUN_RETENTION.build(namespace_id=namespace, **fields)
        with connected() as connection:
            with progress("Sweeping") as update:
                done = connection.call(api.RUN_RETENTION, request)
                update(total=1, completed=1, description=f"Run {done.run_id}")
            _finish(stored_report(connection, done), output)
    else:
        raise InvalidInput("give --policy with --namespace, or else --files")


@app.command()
def report(run_id: RunId, namespace: Namespace, output: ReportOutput = ReportFormat.TABLE) -> None:
    """Print every decision of a run."""
    with connected() as connection:
        request = api.GET_RETENTION_RUN.build(namespace_id=namespace, run_id=run_id, limit=1)
        print_report(stored_report(connection, connection.call(api.GET_RETENTION_RUN, request)), output)


@app.command("list")
def list_runs(namespace: Namespace, output: Output = Format.TABLE) -> None:
    """List the runs on record, newest first."""
    with connected() as connection:
        runs = [
            each for page in pages(connection, api.LIST_RETENTION_RUNS, namespace_id=namespace) for each in page.runs
        ]
    columns = ["run_id", "started_at", "policy", "dry_run", "state", "scanned", *OUTCOMES]
    show(output, {"runs": runs}, columns, ([getattr(each, name) for name in columns] for each in runs))


@app.command()
def restore(run_id: RunId, namespace: Namespace, output: Output = Format.TABLE) -> None:
    """Bring back what a run deleted. Exits 1 if some of it is gone for good."""
    done = ask(api.RESTORE_RETENTION_RUN, namespace_id=namespace, run_id=run_id)
    line = f"{done.restored} restored, {done.joined} joined to a live text, {done.gone} gone for good"
    show_line(output, done, line)
    for warning in done.warnings:
        note(f"warning: {warning}")
    if done.gone:
        raise typer.Exit(1)


def _policy(value: str, namespace: str) -> dict[str, Any]:
    path = Path(value)
    if not (path.is_file() or path.suffix.lower() in _FILE_SUFFIXES or "/" in value):
        return {"policy": value}
    from kubelore.resources.files import read_policy
    from kubelore.resources.plans import covers

    plan = read_policy(path)
    if not covers(plan.namespaces, namespace):
        note(f"warning: {path} is written for {', '.join(plan.namespaces)}; its rules are used on {namespace} as asked")
    taken = {"rules", "restore_window_days", "max_delete_percent"}
    return {"spec": plan.model_dump(mode="json", include=taken, exclude_none=True)}


def _of_files(folder: Path, policy: Path | None, apply: bool, as_of: datetime | None, approve: bool) -> Report:
    from kubelore.ingest.evolve.sweeping import sweep_files

    done = sweep_files(folder, policy, apply=apply, as_of=as_of, approve=approve)
    items = {outcome: [item for item in done.items if item.outcome == outcome] for outcome in OUTCOMES}
    counts = {outcome: len(items[outcome]) for outcome in OUTCOMES}
    state = "blocked" if done.blocked else "finished"
    return Report(state, not apply, done.scanned, counts, done.blocked, done.warnings, items.__getitem__, "add -o csv")


def _finish(done: Report, output: ReportFormat) -> None:
    print_report(done, output, most=_ROWS_SHOWN)
    if done.blocked:
        note(f"error: {done.blocked} deletions need approval; check them, then run again with --approve")
    if done.counts["errors"] or done.blocked:
        raise typer.Exit(1)
