"""Talks to an OpenID Connect provider: discovery, and the requests that give tokens. `server.issuer` verifies them."""

import base64
import hashlib
import json
import secrets
import ssl
from collections.abc import Callable, Mapping, Sequence
from time import monotonic, sleep
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote_plus

import httpx
from pydantic import Field, ValidationError

from kubelore.caching import cached_property
from kubelore.client.connection import ClientSettings, is_loopback
from kubelore.errors import InvalidInput, Unauthenticated, Unavailable
from kubelore.schema import Model

Document = TypeVar("Document", bound=Model)

OFFLINE_ACCESS = "offline_access"
TIMEOUT_SECONDS = 5

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_SLOW_DOWN_SECONDS = 5


class Discovery(Model):
    issuer: str
    jwks_uri: str
    authorization_endpoint: str | None = None
    token_endpoint: str | None = None
    device_authorization_endpoint: str | None = None
    revocation_endpoint: str | None = None
    scopes_supported: list[str] | None = None
    token_endpoint_auth_methods_supported: list[str] | None = None


class Tokens(Model):
    id_token: str | None = Field(default=None, repr=False)
    """A provider may leave it out of a refresh."""
    refresh_token: str | None = Field(default=None, repr=False)
    scope: str | None = None


class Attempt(NamedTuple):
    """A sign-in that waits for the browser to come back. Keep it from everyone but that browser."""

    redirect_uri: str
    state: str
    nonce: str
    verifier: str

    @classmethod
    def new(cls, redirect_uri: str) -> "Attempt":
        return cls(redirect_uri, *(secrets.token_urlsafe(32) for _ in range(3)))

    def is_answered_by(self, query: Mapping[str, str]) -> bool:
        return secrets.compare_digest(query.get("state", "").encode(errors="replace"), self.state.encode())


class Refused(Unauthenticated):
    """The provider's answer was an OAuth error."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        self.code = str(reply.get("error"))
        said = ": ".join(str(reply[key])[:300] for key in ("error", "error_description") if reply.get(key))
        hint = "; allow the client to be public, or give its secret in KUBELORE_OIDC_CLIENT_SECRET"
        super().__init__(f"the provider refused ({said}){hint if self.code == 'invalid_client' else ''}")


class _KeySet(Model):
    keys: list[Any]


class _DeviceCode(Model):
    device_code: str
    user_code: str
    verification_uri: str | None = None
    verification_url: str | None = None
    """Google's spelling."""
    verification_uri_complete: str | None = None
    expires_in: float
    interval: float = 5


class Provider:
    """One client of one issuer. Every method that calls the provider raises Unavailable if it cannot be used."""

    def __init__(self, issuer: str, client_id: str, settings: ClientSettings) -> None:
        if not is_protected(issuer):
            raise InvalidInput(f"the issuer {issuer} must be an https URL")
        self.issuer, self.client_id, self._secret = issuer, client_id, settings.oidc_client_secret
        try:
            ca_file = settings.oidc_ca_file
            self._verify = ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()
        except OSError as error:
            raise InvalidInput(f"cannot be loaded: {error.strerror}", field="KUBELORE_OIDC_CA_FILE") from None

    @cached_property
    def discovery(self) -> Discovery:
        return self._discover()

    def public_keys(self) -> list[Any]:
        """Discovers again, since a provider may move its keys."""
        self.discovery = self._discover()
        return self._read(_KeySet, self._send("GET", self._endpoint("jwks_uri"))).keys

    def authorization_url(self, attempt: Attempt, scopes: Sequence[str]) -> str:
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": attempt.redirect_uri,
            "scope": self.scope(scopes),
            "state": attempt.state,
            "nonce": attempt.nonce,
            **_challenge(attempt.verifier),
        }
        return str(httpx.URL(self._endpoint("authorization_endpoint")).copy_merge_params(query))

    def redeem(self, attempt: Attempt, query: Mapping[str, str]) -> Tokens:
        """Exchange the code in the query that the browser came back with. Does not check the ID token's signature."""
        if not attempt.is_answered_by(query):
            raise Unauthenticated("this answer belongs to another sign-in; start again")
        if "code" not in query:
            raise Refused({"error": "it sent no code", **query})
        grant = {"code": query["code"], "redirect_uri": attempt.redirect_uri, "code_verifier": attempt.verifier}
        tokens = self._tokens(grant_type="authorization_code", **grant)
        if unverified_claims(id_token_of(tokens)).get("nonce") != attempt.nonce:
            raise Unauthenticated("the ID token belongs to another sign-in; start again")
        return tokens

    def ask_on_another_device(self, scopes: Sequence[str], show: Callable[[str, str], None]) -> Tokens:
        """Run the device flow (RFC 8628). `show` gets the page to open and the code to enter there."""
        # PKCE is no part of this flow, but Keycloak demands it of a client that must use it. Others ignore it.
        verifier = secrets.token_urlsafe(32)
        asked = self._post("device_authorization_endpoint", scope=self.scope(scopes), **_challenge(verifier))
        code = self._read(_DeviceCode, asked)
        show(code.verification_uri_complete or code.verification_uri or code.verification_url or "", code.user_code)
        interval, deadline = max(code.interval, 1), monotonic() + code.expires_in
        while monotonic() < deadline:
            sleep(interval)
            try:
                return self._tokens(grant_type=_DEVICE_GRANT, device_code=code.device_code, code_verifier=verifier)
            except Refused as refusal:
                if refusal.code == "slow_down":
                    interval += _SLOW_DOWN_SECONDS
                elif refusal.code != "authorization_pending":
                    raise
        raise Unauthenticated("the code expired before it was entered; start again")

    def refresh(self, refresh_token: str, scope: str) -> Tokens:
        # Without the scope, Okta leaves the groups out of the new token.
        return self._tokens(grant_type="refresh_token", refresh_token=refresh_token, scope=scope)

    def revoke(self, refresh_token: str) -> None:
        if self.discovery.revocation_endpoint:
            self._post("revocation_endpoint", token=refresh_token, token_type_hint="refresh_token")

    def scope(self, scopes: Sequence[str]) -> str:
        """Leaves out `offline_access` where the provider does not list it, since Google would refuse the sign-in."""
        supported = self.discovery.scopes_supported or [OFFLINE_ACCESS]
        return " ".join(each for each in scopes if each != OFFLINE_ACCESS or each in supported)

    def _discover(self) -> Discovery:
        found = self._read(Discovery, self._send("GET", f"{self.issuer.rstrip('/')}/.well-known/openid-configuration"))
        if found.issuer != self.issuer:
            raise Unavailable(f'the provider at {self.issuer} calls itself "{found.issuer}"; set exactly that issuer')
        return found

    def _endpoint(self, name: str) -> str:
        url: str | None = getattr(self.discovery, name)
        # Only a provider on loopback may send us to loopback.
        if not (url and is_protected(url, loopback=self.issuer.startswith("http:"))):
            raise Unavailable(f"the provider {self.issuer} names no https URL as its {name}")
        return url

    def _tokens(self, **form: str) -> Tokens:
        return self._read(Tokens, self._post("token_endpoint", **form))

    def _post(self, endpoint: str, **form: str) -> httpx.Response:
        form["client_id"], auth = self.client_id, None
        if self._secret:
            secret = self._secret.get_secret_value().strip()
            methods = self.discovery.token_endpoint_auth_methods_supported or ["client_secret_basic"]
            if "client_secret_basic" in methods:
                auth = quote_plus(self.client_id), quote_plus(secret)
            else:
                form["client_secret"] = secret
        response = self._send("POST", self._endpoint(endpoint), data=form, auth=auth)
        reply = _json_object(response.content)
        if "error" in reply and response.is_client_error and response.status_code != httpx.codes.TOO_MANY_REQUESTS:
            raise Refused(reply)
        return self._succeeded(response)

    def _send(self, method: str, url: str, **arguments: Any) -> httpx.Response:
        try:
            return httpx.request(method, url, verify=self._verify, timeout=TIMEOUT_SECONDS, **arguments)
        except httpx.RequestError as error:
            cause = "it took too long" if isinstance(error, httpx.TimeoutException) else str(error)
            hint = "; name its authority in KUBELORE_OIDC_CA_FILE" if "CERTIFICATE_VERIFY_FAILED" in cause else ""
            raise Unavailable(f"the provider {self.issuer} did not answer: {cause}{hint}") from None

    def _succeeded(self, response: httpx.Response) -> httpx.Response:
        if not response.is_success:
            raise Unavailable(f"the provider answered HTTP {response.status_code} at {response.url}")
        return response

    def _read(self, model: type[Document], response: httpx.Response) -> Document:
        try:
            return model.model_validate_json(self._succeeded(response).content, extra="ignore")
        except ValidationError as error:
            problem = InvalidInput.from_validation(error)
            raise Unavailable(f"the answer at {response.url} is not as OpenID Connect specifies: {problem}") from None


def is_protected(url: str, *, loopback: bool = True) -> bool:
    """Whether what is sent to a URL is safe from the network."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        return False
    if parsed.scheme == "http":
        return loopback and is_loopback(parsed.host)
    return parsed.scheme == "https" and bool(parsed.host)


def id_token_of(tokens: Tokens) -> str:
    if not tokens.id_token:
        raise Unauthenticated("the provider gave no ID token; the client must be allowed the scope openid")
    return tokens.id_token


def unverified_claims(token: str) -> dict[str, Any]:
    """What a token says of itself, which proves nothing. Empty if it is not a JWT."""
    try:
        _, payload, _ = token.split(".")
        return _json_object(base64.urlsafe_b64decode(payload + "=="))
    except ValueError:
        return {}


def _json_object(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _challenge(verifier: str) -> dict[str, str]:
    digest = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
    return {"code_challenge": digest.rstrip(b"=").decode(), "code_challenge_method": "S256"}
