import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import psycopg
import pytest
from sqlalchemy import make_url
from tests.support.agent_runs import recovered_run
from tests.support.driving import call, eventually, listed, write

from kubelore.api.trajectories import ENQUEUE_TRAJECTORY, LIST_JOBS
from kubelore.errors import InvalidInput, Unavailable
from kubelore.settings import Settings
from kubelore.store.db import connections
from kubelore.store.db.database import Database
from kubelore.store.db.urls import connect_arguments, parse_url


@pytest.mark.postgres
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_connection_that_the_server_closed_fails_no_request(engine, database_url):
    write(engine, "Before.")
    with psycopg.connect(database_url) as admin:
        ours = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        assert admin.execute(f"SELECT pg_terminate_backend(pid, 10000) {ours}").fetchall()
    assert [each.content for each in listed(engine)] == ["Before."]


@pytest.mark.postgres
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_the_server_is_told_to_drop_a_silent_client_unless_it_has_been_told_otherwise(database_url):
    url = make_url(database_url).update_query_dict({"options": "-c tcp_keepalives_idle=77"})
    database = Database(Settings(database_url=url.render_as_string(hide_password=False)))
    with database.read() as conn:
        settings = dict(conn.exec_driver_sql("SELECT name, setting FROM pg_settings").all())
    database.close()
    assert [settings[name] for name in ("tcp_keepalives_idle", "tcp_keepalives_interval", "jit")] == ["77", "2", "off"]


def test_callers_behind_a_silent_database_share_one_timeout():
    def refusal(_):
        with pytest.raises(Unavailable) as refused, database.read():
            pass
        return str(refused.value)

    with socket.create_server(("127.0.0.1", 0), backlog=20) as silent, ThreadPoolExecutor(12) as callers:
        url = f"postgresql://nobody@127.0.0.1:{silent.getsockname()[1]}/nothing"
        database = Database(Settings(database_url=url, database_pool_size=2))
        assert all("timeout" in message for message in callers.map(refusal, range(12)))
        silent.setblocking(False)
        for _ in range(2):
            silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_caller_gives_up_when_every_connection_stays_busy(sqlite_url, monkeypatch):
    monkeypatch.setattr(connections, "_POOL_WAIT_SECONDS", 0.01)
    database = Database(Settings(database_url=sqlite_url, database_pool_size=2))
    with database.read(), database.read(), pytest.raises(Unavailable, match="busy"), database.read():
        pass
    with database.read() as conn:
        assert conn.exec_driver_sql("SELECT 1").scalar() == 1
    database.close()


@pytest.mark.postgres
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    "form",
    [
        "postgresql://{user}@{live}/{name}?options=-c%20jit%3Doff&application_name=a%20b",
        "postgresql://{user}@{dead},{live}/{name}?options=-c%20jit%3Doff",
        "postgresql://{user}@/{name}?host={dead}&host={live}&options=-c%20jit%3Doff",
    ],
)
def test_the_queue_connects_to_any_url_that_the_store_does(make_engine, database_url, form):
    url = make_url(database_url)
    user = url.username + (f":{quote(url.password, safe='')}" if url.password else "")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        hosts = {"live": f"{url.host}:{url.port or 5432}", "dead": f"127.0.0.1:{unheard.getsockname()[1]}"}
        engine = make_engine(database_url=form.format(user=user, name=url.database, **hosts))
        call(engine, ENQUEUE_TRAJECTORY, trajectory=recovered_run())
        eventually(lambda: call(engine, LIST_JOBS).jobs[0].state == "succeeded")
        with engine.database.read() as conn:
            assert conn.exec_driver_sql("SHOW jit").scalar() == "off"
        engine.close()


def test_the_url_overrides_the_default_timeouts_and_several_hosts_mean_the_primary():
    plain = connect_arguments(parse_url("postgres://u:a,b@h/db"))
    assert (plain["connect_timeout"], plain["password"], "target_session_attrs" in plain) == (2, "a,b", False)
    stated = connect_arguments(parse_url("postgresql://u:p%40@[::1]:1,b:2/db?connect_timeout=30"))
    assert stated.items() >= {"connect_timeout": "30", "host": "::1,b", "port": "1,2", "password": "p@"}.items()
    assert stated["target_session_attrs"] == "read-write"


@pytest.mark.parametrize(
    "url",
    ["postgresql://u:private@a,b/db?x", "postgresql://u:private@h:x/db", "postgresql://u:private@127.0.0.1/d?x=1"],
)
def test_a_bad_url_is_named_and_its_password_is_not(url):
    with pytest.raises(InvalidInput, match="KUBELORE_DATABASE_URL") as raised:
        Database(Settings(database_url=url)).read().__enter__()
    assert "private" not in str(raised.value)


@pytest.mark.postgres
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_read_only_database_serves_reads_and_takes_writes_once_it_is_the_primary(engine, database_url):
    write(engine, "Before.")
    with psycopg.connect(database_url, autocommit=True) as admin:
        change = f"ALTER DATABASE {admin.info.dbname} SET default_transaction_read_only = "
        admin.execute(change + "on")
        engine.database.close()
        assert [each.content for each in listed(engine)] == ["Before."]
        with pytest.raises(Unavailable, match="read-only"):
            write(engine, "During.")
        admin.execute(change + "off")
    write(engine, "After.")
    assert len(listed(engine)) == 2
