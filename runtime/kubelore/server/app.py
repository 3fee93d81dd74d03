"""The web applications: the whole service, and the probes alone for a worker."""

from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from kubelore.client.connection import ClientSettings, is_loopback
from kubelore.engine import Engine
from kubelore.errors import InvalidInput
from kubelore.scraping import Scrapers
from kubelore.server import otlp, probes, rest, sign_in
from kubelore.server.console.routes import add_console
from kubelore.server.errors import answer_errors_with_problems
from kubelore.server.gate import Gate
from kubelore.server.identity import Identities, Loopback, SharedToken
from kubelore.server.mcp import McpEndpoint
from kubelore.server.observing import Observing
from kubelore.server.openapi import with_operations
from kubelore.server.rates import Rates
from kubelore.server.settings import ServerSettings
from kubelore.settings import Settings


def create_app(
    engine: Engine,
    identities: Identities | None = None,
    settings: ServerSettings | None = None,
    scrapers: Scrapers | None = None,
) -> FastAPI:
    """Build the full service. The caller is responsible for starting and closing `engine`."""
    settings, identities = settings or ServerSettings.load(), identities or Loopback()
    scrapers = scrapers or Scrapers.load(on_loopback=isinstance(identities, Loopback))
    gate = Gate(identities, Rates(engine.settings), engine.runtime.budget, settings)
    mcp = McpEndpoint(engine, gate)
    app = _new_app(openapi_url="/openapi.json", lifespan=lambda app: mcp.running())
    app.include_router(probes.router(engine, None if settings.metrics_port else scrapers, beside_api=True))
    app.state.issuer = issuer = getattr(identities, "issuer", None)
    app.include_router(sign_in.router(identities, issuer and issuer.offer))
    app.add_middleware(gate.around)
    rest.add_routes(app, engine, gate)
    add_console(app, engine.call, gate)
    app.include_router(otlp.router(engine, gate))
    app.add_api_route("/mcp", mcp.answer, methods=["POST"], include_in_schema=False)
    other_routes = app.openapi
    app.openapi = cache(lambda: with_operations(other_routes(), engine.operations))  # type: ignore[method-assign]
    return app


def create_probe_app(engine: Engine, scrapers: Scrapers) -> FastAPI:
    app = _new_app()
    app.include_router(probes.router(engine, scrapers, beside_api=False))
    return app


def _new_app(openapi_url: str | None = None, lifespan: Any = None) -> FastAPI:
    app = FastAPI(
        title="Kubelore",
        summary="Long-term memory for AI agents, governed from Git.",
        version=version("kubelore"),
        openapi_url=openapi_url,
        # Swagger UI would run a third party's script on the origin that serves the memories.
        docs_url=None,
        redoc_url=None,
        # A redirect would turn `DELETE …/entities/` with an empty id into another request.
        redirect_slashes=False,
        lifespan=lifespan,
    )
    app.state.draining = False
    app.add_middleware(Observing)
    answer_errors_with_problems(app)
    return app


def choose_identities(settings: Settings, server: ServerSettings, host: str) -> Identities:
    if settings.install_namespace:
        from kubelore.server.kube_identity import KubernetesIdentities

        return KubernetesIdentities(server)
    if server.has_oidc:
        raise InvalidInput(
            "works only in a cluster, whose RBAC says what each person may do; unset it, and use KUBELORE_TOKEN",
            field="KUBELORE_OIDC_ISSUER" if server.oidc_issuer else "KUBELORE_OIDC_CLIENT_ID",
        )
    if token := _shared_token():
        return SharedToken(token)
    if not is_loopback(host):
        raise InvalidInput(f"set KUBELORE_TOKEN to listen on {host}: without one, anyone could read every memory")
    return Loopback()


def choose_scrapers(settings: Settings, host: str) -> Scrapers:
    if settings.install_namespace:
        return Scrapers.load()
    return Scrapers.load(default_token=_shared_token(), on_loopback=is_loopback(host))


def _shared_token() -> str:
    token = ClientSettings.load().token
    return token.get_secret_value().strip() if token else ""
