"""One tenant's hung or blocked work leaves threads, waiting places, memory and connections for the others."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from pydantic import BaseModel
from tests.support.driving import call, eventually, listed, write
from tests.support.plugins import resource, run
from tests.support.serving import serving

from kubelore.api import trajectories
from kubelore.capacity import budget
from kubelore.capacity.shares import Shares
from kubelore.limits import MIB
from kubelore.processing.contract import ProcessorResult
from kubelore.registry import Plugins

on_postgres = pytest.mark.parametrize(
    "database_url", [pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)


@pytest.fixture
def database_url(request):
    return request.getfixturevalue(f"{getattr(request, 'param', 'sqlite')}_url")


@pytest.fixture
def hanging(make_engine, apply_yaml):
    """`hanging()` is an engine on which the processor of team-a hangs until `hanging.release` is set."""
    entered, release = [], threading.Event()

    class Hangs:
        id, version, api_version, config_model = "test.hangs", "1", 1, type("Config", (BaseModel,), {})
        from_config = classmethod(lambda cls, config: cls())

        def process(self, trajectory, *, context):
            entered.append(trajectory)
            release.wait(120)
            return ProcessorResult()

    def start(**settings):
        engine = make_engine(plugins=Plugins.including([Hangs]), **settings)
        engine.create_namespace("team-b")
        apply_yaml(engine, resource("ProcessingProfile", "default", {"processors": [{"id": "p", "plugin": Hangs.id}]}))
        return engine

    start.entered, start.release = entered, release
    yield start
    release.set()


@contextmanager
def clients(engine, **settings):
    with (
        serving(engine, **settings) as url,
        httpx.Client(base_url=url, timeout=60) as http,
        ThreadPoolExecutor(64) as pool,
    ):
        yield http, pool


def report(http, tenant, text):
    return http.post("/api/trajectories", json={"namespace_id": tenant, "trajectory": run(text)})


def test_a_tenant_with_a_hung_model_leaves_threads_and_waiting_places(hanging):
    with clients(hanging(), waiting_requests=10) as (http, pool):
        sent = [pool.submit(report, http, "team-a", f"Run {number}.") for number in range(40)]
        try:
            eventually(lambda: len(hanging.entered) == 26 and sum(each.done() for each in sent) == 6)
            assert report(http, "team-b", "Served.").status_code == 200
        finally:
            hanging.release.set()
        assert sorted(each.result().status_code for each in sent) == [200] * 34 + [503] * 6


def test_a_tenant_with_a_hung_model_leaves_memory(hanging, monkeypatch):
    monkeypatch.setattr(budget, "WAIT_SECONDS", 1)
    with clients(hanging(memory_budget_mib=256)) as (http, pool):
        sent = [pool.submit(report, http, "team-a", f"{number} " + "." * 3 * MIB) for number in range(6)]
        try:
            eventually(lambda: len(hanging.entered) == 4 and sum(each.done() for each in sent) == 2)
            assert report(http, "team-b", "." * MIB).status_code == 200
            assert http.post("/api/namespaces/team-a/recall", json={"query": "dots " * 50_000}).status_code == 200
        finally:
            hanging.release.set()
        assert sorted(each.result().headers.get("retry-after", "") for each in sent) == [""] * 4 + ["5"] * 2


@pytest.mark.parametrize(
    "database_url", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)
def test_a_tenant_whose_jobs_hang_leaves_a_job_slot(hanging):
    engine = hanging(worker_concurrency=4)
    for number in range(10):
        call(engine, trajectories.ENQUEUE_TRAJECTORY, trajectory=run(f"Run {number}."))
    eventually(lambda: len(hanging.entered) == 4)
    for number in range(3):
        call(engine, trajectories.ENQUEUE_TRAJECTORY, namespace_id="team-b", trajectory=run(f"Run {number}."))
    eventually(lambda: len(call(engine, trajectories.LIST_JOBS, state="succeeded").jobs) == 3)
    assert len(hanging.entered) == 4
    hanging.release.set()


@on_postgres
@pytest.mark.parametrize("locked", [1, 12])
def test_writers_that_wait_for_locks_leave_connections(make_engine, locked):
    def waiting():
        with other.database.read() as conn:
            return conn.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar()

    engine, other = make_engine(), make_engine(database_pool_size=13)
    names = [engine.create_namespace(f"team-a.n{number}").id for number in range(locked)]
    engine.create_namespace("team-b")

    def add(name, number):
        entities = [{"type": "fact", "content": f"Fact {number}."}]
        return http.post(f"/api/namespaces/{name}/entities", json={"entities": entities}).status_code

    with clients(engine) as (http, pool):
        with ExitStack() as locks:
            for name in names:
                locks.enter_context(other.open(name).transaction(exclusive=True))
            sent = [pool.submit(add, names[number % locked], number) for number in range(12)]
            eventually(lambda: waiting() == min(locked, 8))
            assert [add("team-b", number) for number in range(5)] == [200] * 5
            assert waiting() == min(locked, 8) and not any(each.done() for each in sent)
        assert [each.result() for each in sent] == [200] * 12
    assert sum(len(listed(engine, namespace_id=name)) for name in names) == 12


def test_a_client_that_does_not_read_its_reply_is_disconnected(engine):
    write(engine, "." * 15 * MIB, type="trajectory")
    work = engine.runtime.budget.work
    with clients(engine, stall_seconds=0.5) as (http, _), socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        reader.connect((http.base_url.host, http.base_url.port))
        reader.sendall(b"GET /api/namespaces/team-a/entities HTTP/1.1\r\nHost: localhost\r\n\r\n")
        eventually(lambda: work.used, every=0.005)
        eventually(lambda: not work.used)
        assert 0 < sum(map(len, iter(lambda: reader.recv(MIB), b""))) < 15 * MIB


def test_each_newcomer_finds_a_share_and_the_lightest_user_is_served_first():
    shares = Shares(20)

    def fill(account):
        portions = (shares.portion() for _ in range(20))
        return [each for each in portions if each.resize(account, 1, seconds=0)]

    taken = {account: fill(account) for account in "abcd"}
    assert [len(each) for each in taken.values()] == [16, 2, 1, 1]
    with ThreadPoolExecutor() as pool:
        heavy, light = (pool.submit(shares.portion().resize, each, 1, seconds=2) for each in "ae")
        taken["a"].pop().__exit__()
        assert (heavy.result(), light.result()) == (False, True)
