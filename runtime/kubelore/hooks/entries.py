"""One loaded entry of a hook set: its plugin, and the handling of that plugin's refusals, crashes and timeouts."""

import dis
import logging
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any

from kubelore import metrics
from kubelore.caching import cached_property
from kubelore.errors import KubeloreError, MemoryPolicyViolation, Unavailable
from kubelore.hooks.context import HookContext, HookMisuse
from kubelore.hooks.payloads import Payload
from kubelore.hooks.threads import Threads
from kubelore.jsontext import clean_text
from kubelore.resources.plans import HookName, HookPlan

MAX_ABANDONED_CALLS = 8

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Entry:
    set_id: str
    plan: HookPlan
    plugin: Any
    threads: Threads
    disabled: bool = False
    closed: bool = False
    abandoned: set[HookContext] = field(default_factory=set)
    """Calls that timed out and are still running."""

    def __str__(self) -> str:
        return f'hook plugin "{self.plan.name}" ({self.plan.plugin}) of set "{self.set_id}"'

    @property
    def observes(self) -> bool:
        """Whether the plugin only observes, so that its failures never fail an operation."""
        return self.plan.mode in ("audit", "fire_and_forget") or getattr(self.plugin, "observes", False)

    @cached_property
    def strict(self) -> "Entry":
        """The same plugin as a rescan runs it. What goes wrong there cannot switch it off for live operations."""
        return _Strict(self.set_id, self.plan.model_copy(update={"on_error": "fail"}), self.plugin, self.threads)

    def refusal(self, hook: HookName, reason: str) -> MemoryPolicyViolation:
        metrics.HOOK_REFUSALS.labels(self.set_id, self.plan.name, hook).inc()
        return MemoryPolicyViolation(f"{self} refused {hook}: {reason}", plugin=self.plan.name)

    def crash(self, payload: Payload, error: BaseException) -> KubeloreError | None:
        """Apply `onError` to a plugin's exception. Returns the error for the caller, or None to continue."""
        frames = traceback.extract_tb(error.__traceback__)
        place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
        # A plugin's exception message may quote content, so it is returned to the caller but never logged.
        hook, logged = payload.hook, str(error) if isinstance(error, HookMisuse) else type(error).__name__
        if not self.fault(hook, "exception", logged + place):
            return None
        what = describe(error, payload)
        if isinstance(error, Unavailable):
            return Unavailable(f"{self} cannot run {hook}: {what}", retry_after=error.retry_after)
        return self.refusal(hook, what)

    def timeout(self, hook: HookName) -> KubeloreError | None:
        return self._unavailable(hook, "timeout", f"timed out after {self.plan.timeout_seconds:g} s")

    def overload(self, hook: HookName) -> KubeloreError | None:
        return self._unavailable(hook, "overloaded", f"has {len(self.abandoned)} timed-out calls still running")

    def note(self, hook: HookName, cause: str, detail: str) -> None:
        metrics.HOOK_ERRORS.labels(self.set_id, self.plan.name, cause).inc()
        log.warning("%s went wrong in %s: %s", self, hook, detail)

    def fault(self, hook: HookName, cause: str, detail: str) -> bool:
        """Record a plugin failure, and return whether it must fail the operation."""
        self.note(hook, cause, detail)
        if self.plan.on_error == "disable":
            self.disabled = True
            metrics.HOOK_DISABLED.labels(self.set_id, self.plan.name).set(1)
            log.warning("%s is disabled until the next revision of its set", self)
        return self.plan.on_error == "fail" and not self.observes

    def _unavailable(self, hook: HookName, cause: str, detail: str) -> KubeloreError | None:
        return Unavailable(f"{self} {detail} in {hook}") if self.fault(hook, cause, detail) else None


class _Strict(Entry):
    def timeout(self, hook: HookName) -> KubeloreError:
        """A refusal, or one item that is too large for the timeout would stop every rescan."""
        return MemoryPolicyViolation(str(super().timeout(hook)), plugin=self.plan.name)


_LONGEST_REASON = 1_000
# A match shorter than _SHORTEST_QUOTE, such as a label or one word, may well be the plugin's own wording. Longer
# content is recognised by its first _OPENING characters.
_SHORTEST_QUOTE, _OPENING = 12, 24
_PRIVATE_KEYS = ("content", "metadata_patch", "query", "arguments")


def stated_reason(error: BaseException) -> str:
    """Return an exception's message, truncated and cleaned so that it can be sent and stored."""
    try:
        return clean_text(str(error)[:_LONGEST_REASON])
    except Exception:  # noqa: BLE001 - A third party's `__str__` may raise anything.
        return ""


def describe(error: BaseException, payload: Payload) -> str:
    """Describe a plugin's exception for the caller, without leaking the payload.

    The message is included only if the plugin's own package raised it, and is cut where it starts to quote the payload.
    A message from a library or from Python could quote anything, so only the type is given.
    """
    if isinstance(error, HookMisuse | Unavailable | MemoryPolicyViolation):
        return stated_reason(error)
    name = type(error).__name__
    reason = _up_to_a_quotation(stated_reason(error), payload) if _is_deliberate(error) else ""
    return f"{name}: {reason}" if reason else name


def _is_deliberate(error: BaseException) -> bool:
    # Skip the first frame, which is `Relay._ask`. The second is the plugin's hook method.
    method = last = error.__traceback__ and error.__traceback__.tb_next
    if method is None or last is None:
        return False
    while last.tb_next:
        last = last.tb_next
    instruction = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]]
    return instruction == "RAISE_VARARGS" and _package(last) == _package(method)


def _package(place: TracebackType) -> str:
    return str(place.tb_frame.f_globals.get("__name__")).partition(".")[0]


def _up_to_a_quotation(reason: str, payload: Payload) -> str:
    starts = [start for text in _private_texts(vars(payload)) if (start := reason.find(text)) >= 0]
    return f"{reason[: min(starts)]}…" if starts else reason


def _private_texts(value: Any, private: bool = False) -> Iterator[str]:
    """Yield what an error must not quote: subject ids, and the start of each content string, raw and as `repr`."""
    if isinstance(value, dict):
        for key, item in value.items():
            if key == "subject_id" and isinstance(item, str) and len(item) > 2:
                yield item
            else:
                yield from _private_texts(item, private or key in _PRIVATE_KEYS)
    elif isinstance(value, list):
        for item in value:
            yield from _private_texts(item, private)
    elif private and isinstance(value, str) and len(value) >= _SHORTEST_QUOTE:
        yield from (value[:_OPENING], repr(value[:_OPENING])[1:-1])
