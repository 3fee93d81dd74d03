"""The plugins of one namespace, in the order in which they run."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from time import perf_counter
from typing import Any, get_args

from kubelore import metrics
from kubelore.caching import cached_property
from kubelore.hooks.context import CURRENT_HOOK, Host, refuse_nested_operation
from kubelore.hooks.entries import Entry
from kubelore.hooks.loading import LoadedSet
from kubelore.hooks.relay import P, Relay
from kubelore.resources.built_in import remaining_hooks
from kubelore.resources.plans import HookName

Stage = list[Sequence[Entry]]
"""One step of a chain: lanes that run concurrently. The entries within a lane run in order."""

_seconds_of = cache(metrics.HOOK_SECONDS.labels)


class Chain:
    """The tenant's entries in priority order, then the baseline's, and then the built-in ones that neither replaces."""

    def __init__(
        self,
        sets: Iterable[LoadedSet] = (),
        baseline: Iterable[LoadedSet] = (),
        built_in: LoadedSet | None = None,
        *,
        only: Callable[[Entry], bool] = lambda _entry: True,
    ) -> None:
        """`only` selects a part of the chain to run."""
        baseline = list(baseline)
        own = [loaded for loaded in sets if loaded not in baseline]
        self.own, self.baseline, self.built_in = own, baseline, built_in
        configured = {entry: entry.plan.hooks for entry in _by_priority(own) + _by_priority(baseline)}
        declared = [plan for loaded in own + baseline for plan in loaded.declared]
        self._hooks = configured | {
            entry: remaining_hooks(entry.plan, declared) for entry in (built_in.entries if built_in else ())
        }
        self._hooks = {entry: hooks for entry, hooks in self._hooks.items() if only(entry)}
        self._backlogs = {
            entry: backlog for loaded in own + baseline for entry, backlog in loaded.backlogs.items() if only(entry)
        }
        self._stages: dict[HookName, list[Stage]] = {}
        for hook in get_args(HookName):
            if entries := self.entries(hook):
                self._stages[hook] = _stages(entry for entry in entries if entry not in self._backlogs)

    def entries(self, hook: HookName) -> list[Entry]:
        return [entry for entry, hooks in self._hooks.items() if hook in hooks]

    def has(self, hook: HookName) -> bool:
        return hook in self._stages

    @cached_property
    def _strict_stages(self) -> list[Stage]:
        return _stages(entry.strict for entry in self.entries("memory_pre_write") if not entry.observes)

    def run(
        self, hook: HookName, payload: P, host: Host, *, missed: set[Entry] | None = None, strict: bool = False
    ) -> P:
        """Run one hook point's plugins, and return the resulting payload: the same object if none changed it.

        Raises MemoryPolicyViolation if a plugin refuses or crashes, and Unavailable if one times out.
        The entries that `onError` lets the chain go on without are added to `missed`. `strict` is for the write
        hooks in a rescan: every failure counts, and observers are left out, since nothing is new.
        """
        if hook not in self._stages:
            return payload
        # Only llm_pre_call may run inside another hook, because text that a plugin sends to a remote embedder must be
        # screened too.
        if hook != "llm_pre_call" or CURRENT_HOOK.get() == hook:
            refuse_nested_operation()
        started = perf_counter()
        patches: list[tuple[str, dict[str, Any]]] = []
        try:
            for stage in self._strict_stages if strict else self._stages[hook]:
                for relay in _run_stage(stage, payload, host):
                    payload = relay.payload
                    patches += relay.patches
                    if missed is not None:
                        missed.update(relay.missed)
        finally:
            _seconds_of(hook).observe(perf_counter() - started)
        for entity_id, patch in patches:
            host.propose_patch(entity_id, patch)
        for entry, backlog in self._backlogs.items():
            if hook in entry.plan.hooks and not (entry.disabled or strict):
                backlog.add(payload, host)
        return payload


def _by_priority(sets: list[LoadedSet]) -> list[Entry]:
    entries = (entry for loaded in sets for entry in loaded.entries)
    return sorted(entries, key=lambda entry: (entry.plan.priority, entry.set_id))


def _stages(entries: Iterable[Entry]) -> list[Stage]:
    return [
        [[entry] for entry in group] if concurrent else [list(group)]
        for concurrent, group in groupby(entries, key=lambda entry: entry.plan.mode == "concurrent")
    ]


def _run_stage(stage: Stage, payload: P, host: Host) -> list[Relay[P]]:
    relays = [Relay(lane, payload, host) for lane in stage]
    if len(relays) == 1:
        relays[0].run()
    else:
        for relay in relays:
            relay.start()
        for relay in relays:
            relay.wait()
    for relay in relays:
        for entry, verdict in relay.findings:
            metrics.HOOK_AUDITS.labels(entry.set_id, entry.plan.name, verdict).inc()
            host.record_finding(entry.plan.name, payload.hook, verdict)
    for relay in relays:
        if relay.error:
            raise relay.error
    return relays
