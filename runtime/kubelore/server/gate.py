"""What every REST, MCP and OTLP request passes: authentication, the rate limit, and shares of memory and threads.

A body is read only after authentication. The rate is charged only once a right is granted, so that a stranger cannot
use up a tenant's limit. A share belongs to a tenant and a caller together, and all service accounts of a Kubernetes
namespace count as one caller.
"""

import math
import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import NamedTuple, TypeVar

import anyio
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kubelore import limits
from kubelore.callers import Caller, Right
from kubelore.capacity import weights
from kubelore.capacity.budget import Allowance, Budget, NoRoom
from kubelore.capacity.shares import Shares
from kubelore.jsontext import check_values
from kubelore.logs import annotate
from kubelore.schema import tenant_of
from kubelore.server.bodies import HEAD_BYTES, TooSlow, Upload, send_paced
from kubelore.server.identity import Identities, tenant_of_account
from kubelore.server.rates import Rates
from kubelore.server.settings import ServerSettings

Result = TypeVar("Result")

_ALLOWANCE = "kubelore.allowance"
_NAMED = re.compile(rb'"namespace_id"\s*:\s*"([a-z0-9][a-z0-9._-]{0,191})"')
_WEIGHED_AT_ONCE = 2
_REPLY_COPIES = 4


class Weighed(NamedTuple):
    body: bytes
    weight: int


def weigh_json(body: bytes) -> Weighed:
    check_values(body)
    return Weighed(body, weights.of_body(body))


class _Threads:
    def __init__(self, threads: int, waiting: int) -> None:
        self._threads, self._waiting = Shares(threads), Shares(waiting)
        self._unlimited = anyio.CapacityLimiter(math.inf)

    async def run(self, account: Hashable, work: Callable[[], Result]) -> Result:
        with self._threads.portion() as thread:
            if not thread.resize(account, 1, seconds=0):
                with self._waiting.portion() as place:
                    if not place.resize(account, 1, seconds=0):
                        raise NoRoom("threads")
                    await thread.resize_async(account, 1, seconds=None)
            return await anyio.to_thread.run_sync(work, limiter=self._unlimited)


class Gate:
    def __init__(self, identities: Identities, rates: Rates, budget: Budget, settings: ServerSettings) -> None:
        self._identities, self._rates = identities, rates
        self.budget, self.step_seconds = budget, settings.stall_seconds
        self.quick = _Threads(settings.request_threads, settings.waiting_requests)
        self.slow = _Threads(settings.slow_request_threads, settings.waiting_requests)
        self.weighing = anyio.CapacityLimiter(_WEIGHED_AT_ONCE)

    async def admit(self, request: Request, *, across_tenants: bool = False) -> "Visit":
        """Authenticate a request.

        With `across_tenants`, the request counts against the caller's own rate limit instead of a tenant's, so that one
        busy tenant cannot block listings for everyone.
        """
        caller = await self._identities.identify(request.headers)
        annotate(caller=caller.name)
        metered = self._rates.metered(caller, account=f"user:{caller.name}" if across_tenants else None)
        return Visit(self, request, caller, metered)

    def around(self, app: ASGIApp) -> ASGIApp:
        """Middleware that keeps a request's memory reserved until its reply has been sent."""

        async def with_allowance(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                await app(scope, receive, send)
                return

            async def paced(message: Message) -> None:
                if len(message.get("body", b"")) <= HEAD_BYTES:
                    await send(message)
                    return
                # What was loaded for the reply is free by now, so a slow reader keeps only the reply itself.
                if scope["method"] == "GET":
                    with suppress(NoRoom):
                        await allowance.resize_async(_REPLY_COPIES * len(message["body"]))
                await send_paced(send, message, self.step_seconds)

            # After TooSlow the reply is incomplete, so the HTTP server closes the connection.
            with Allowance(self.budget.work, "") as allowance, suppress(TooSlow):
                scope[_ALLOWANCE] = allowance
                await app(scope, receive, paced)

        return with_allowance


class Visit:
    """One authenticated request. It is accounted to its sender and to the tenant that it names, taken together.

    So nobody uses up a tenant's share just by naming it, and one gateway's tenants do not share one account. All
    service accounts of a Kubernetes namespace are one sender.
    """

    def __init__(self, gate: Gate, request: Request, unmetered: Caller, caller: Caller) -> None:
        self._gate, self._request, self._allows, self.caller = gate, request, unmetered.allows, caller
        self._own_tenant = tenant_of_account(caller.name)
        self._sender = self._own_tenant or caller.name
        self._allowance: Allowance = request.scope[_ALLOWANCE]
        self.account_to(None)

    def account_to(self, namespace_id: str | None) -> None:
        tenant = tenant_of(namespace_id or self._sender)
        self._allowance.account = tenant if tenant == self._sender else f"{self._sender}/{tenant}"

    async def may(self, right: Right, scope: str | None) -> bool:
        """Whether the caller has a right, without charging a rate limit.

        With no scope, a service account is asked about in its own tenant, and anyone else in the whole cluster.
        """
        return await anyio.to_thread.run_sync(self._allows, right, scope or self._own_tenant)

    async def receive(
        self,
        right: Right | None,
        namespace_id: str | None,
        weigh: Callable[[bytes], Weighed] = weigh_json,
        *,
        inflates: bool = False,
    ) -> bytes:
        """Read the body, and reserve the memory that processing it takes. `weigh` also refuses it, or inflates it."""
        gate, upload = self._gate, Upload(self._request, self._gate.step_seconds)
        head = await upload.head()
        if not namespace_id and (named := _NAMED.search(head)):
            namespace_id = named[1].decode()
        if upload.is_whole and not inflates:
            self.account_to(namespace_id)
            body, weight = weigh(head)
            await self._allowance.resize_async(weight)
            return body
        # An upload can last, so the right is checked first. Otherwise each invented name would be a further share.
        if right and namespace_id:
            self.account_to(namespace_id if await self.may(right, namespace_id) else None)
        account = self._allowance.account
        with gate.budget.uploads.portion() as buffer:
            await gate.budget.reserve_upload(buffer, account, upload.most + inflates * limits.REQUEST_BYTES)
            body, weight = await anyio.to_thread.run_sync(weigh, await upload.whole(), limiter=gate.weighing)
            await gate.budget.reserve_upload(buffer, account, len(body))
            await self._allowance.resize_async(weight)
        return body

    async def run(self, work: Callable[[], Result], *, slow: bool = False) -> Result:
        """Run `work` on a thread. Slow work has a separate pool, so that model calls never delay a recall."""

        def charged() -> Result:
            with self._allowance.in_force():
                return work()

        if slow:
            return await self._gate.slow.run(self._allowance.account, charged)
        # Large bodies are accounted apart, so that a tenant's recalls do not queue behind its own uploads.
        return await self._gate.quick.run((self._allowance.account, bool(self._allowance.amount)), charged)
