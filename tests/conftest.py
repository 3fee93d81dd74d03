import gc
import inspect
import os
import shutil
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from hypothesis import HealthCheck, settings
from tests.support.apiserver import apiserver  # noqa: F401
from tests.support.model_server import ModelServer
from tests.support.programs import missing

from kubelore.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

# httpx waits 5 s by default, which a busy machine can exceed. All its functions and clients share this object.
vars(inspect.signature(httpx.get).parameters["timeout"].default).update(vars(httpx.Timeout(60)))
os.environ["OTEL_EXPORTER_OTLP_TIMEOUT"] = "60"  # Likewise for the exporters' 10 s.

_KEPT = ("KUBELORE_TEST_", "KUBELORE_MODELS_DIR", "KUBELORE_PEER_")


def pytest_collection_modifyitems(config, items):
    if "optional" not in config.option.markexpr:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("optional")])
        items[:] = [item for item in items if not item.get_closest_marker("optional")]


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, however many tests it covers."""
    reasons = Counter(
        report.longrepr[2].removeprefix("Skipped: ") for report in terminalreporter.stats.get("skipped", ())
    )
    for reason, count in reasons.items():
        terminalreporter.write_line(f"{count} skipped: {reason}")


@pytest.fixture(autouse=True, scope="module")
def _short_collections():
    """Exempt what earlier files have left, mostly imports and caches, from garbage collection.

    A collection that goes through all of it takes seconds, and stops the servers that run in this process.
    """
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test meets the developer's own database, service or hook file."""
    for name in [name for name in os.environ if name.startswith("KUBELORE_") and not name.startswith(_KEPT)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("KUBELORE_DATABASE_URL", f"sqlite:///{tmp_path / 'default.db'}")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def postgres_server():
    from tests.support import postgres

    with postgres.postgres_server(fsync="off", max_connections=200) as url:
        if url is None:
            missing("the PostgreSQL tier needs initdb with pgvector on PATH, or KUBELORE_TEST_POSTGRES_URL")
        yield url


def _migrated(url):
    from kubelore.store import migrations
    from kubelore.store.db.database import Database

    database = Database(Settings(database_url=url))
    migrations.upgrade(database)
    database.close()
    return url


@pytest.fixture(scope="session")
def _postgres_template(postgres_server):
    from tests.support.postgres import new_database

    with new_database(postgres_server) as url:
        yield _migrated(url)


@pytest.fixture(scope="session")
def _sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "kubelore.db"
    _migrated(f"sqlite:///{path}")
    return path


@pytest.fixture
def postgres_url(postgres_server, _postgres_template):
    from tests.support.postgres import new_database

    with new_database(postgres_server, like=_postgres_template) as url:
        yield url


@pytest.fixture
def sqlite_url(_sqlite_template, tmp_path):
    return f"sqlite:///{shutil.copy(_sqlite_template, tmp_path / 'kubelore.db')}"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database_url(request):
    """Both databases. For one alone: `@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)`."""
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(scope="session")
def _model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def model_server(_model_server):
    _model_server.reset()
    return _model_server


@pytest.fixture
def make_engine(database_url, model_server):
    """Engines on one database, with the namespace team-a, the scripted model as `default`, and no embedder."""
    from kubelore.engine import Engine

    with ExitStack() as engines:

        def make(**options):
            arguments = {
                name: options.pop(name) for name in ("plugins", "plans", "hook_sets", "clock") if name in options
            }
            defaults = {"database_url": database_url, "embedder": "none", "models": model_server.aliases()}
            engine = engines.enter_context(Engine(Settings(**defaults | options), **arguments))
            engine.create_namespace("team-a")
            return engine

        yield make


@pytest.fixture
def engine(make_engine):
    return make_engine()


@pytest.fixture
def url(engine):
    """The engine's service, on a real socket."""
    from tests.support.serving import serving

    with serving(engine) as url:
        yield url


@pytest.fixture
def apply_yaml(tmp_path):
    """`apply_yaml(engine, text)` publishes resources, by default for the tenant team-a."""
    from kubelore.resources.files import read_resources

    def apply(engine, text):
        path = tmp_path / "applied.yaml"
        path.write_text(text)
        resources = read_resources([path], tenant="team-a")
        return engine.apply([(each.tenant, each.name, each.compile(engine.plugins)) for each in resources]).resources

    return apply
