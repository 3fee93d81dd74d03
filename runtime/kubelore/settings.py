"""Settings that every process shares, read from `KUBELORE_*` variables."""

from pathlib import Path
from typing import Any, Self

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from kubelore.errors import InvalidInput
from kubelore.schema import CamelModel


class Environment(BaseSettings):
    """The base of each group of settings."""

    model_config = SettingsConfigDict(
        env_prefix="KUBELORE_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        try:
            return cls(**overrides)
        except ValidationError as error:
            problem = InvalidInput.from_validation(error)
            name, dot, rest = (problem.field or "").partition(".")
            raise InvalidInput(problem.message, field=f"KUBELORE_{name.upper()}{dot}{rest}") from None
        except SettingsError as error:
            raise InvalidInput(f"a KUBELORE_* variable is not valid JSON: {error}") from None


class ModelFolder(Environment):
    models_dir: Path = Field(default_factory=lambda: user_cache_path("kubelore") / "models")
    """Where local models are kept. By default, in the user's cache folder."""


class ModelAlias(CamelModel):
    """Where a model alias leads."""

    model: str
    """A litellm model string, such as `openai/gpt-4o-mini`."""
    api_base: str | None = None
    """The endpoint's URL. By default, the provider's own."""
    api_key_env: str | None = None
    """The variable that holds the key."""
    timeout_seconds: float = Field(default=60, gt=0)
    """How long one call may take."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Further arguments for litellm, such as `api_version`."""


class TenantLimits(CamelModel):
    """What one tenant may use. An absent limit is no limit."""

    requests_per_second: float | None = Field(default=None, gt=0)
    """Per runtime pod."""
    queued_jobs: int | None = Field(default=None, ge=0)
    """Jobs that are queued or running, across the tenant's namespaces."""
    tokens_per_day: int | None = Field(default=None, ge=0)
    """Model tokens per UTC day."""
    models: list[str] | None = None
    """The model aliases that the tenant may use."""


class Settings(Environment):
    database_url: str = Field(default_factory=lambda: f"sqlite:///{user_data_path('kubelore') / 'kubelore.db'}")
    """`postgresql://…` or `sqlite:///PATH`. By default, SQLite in the user's data folder."""
    database_pool_size: int = Field(default=10, ge=1)
    """Connections per process."""
    hash_key: SecretStr | None = None
    """The key of the subject hashes in the erasure ledger. By default one is made and kept in the database."""
    embedder: str = "Xenova/all-MiniLM-L6-v2"
    """A local embedding model, a model alias, or a litellm model string. `none` gives keyword search alone."""
    models: dict[str, ModelAlias] = Field(default_factory=dict)
    """Model aliases, as JSON."""
    tenant_limits: dict[str, TenantLimits] = Field(default_factory=dict)
    """Limits by tenant, as JSON. The key `*` gives the defaults."""
    install_namespace: str | None = None
    """Set in a cluster: the Kubernetes namespace that holds the plan ConfigMaps and the shared profiles."""
    baseline_hooks: list[str] = Field(default_factory=list)
    """Hook sets of the install namespace that apply to every tenant and run last, as JSON."""
    worker_concurrency: int = Field(default=8, ge=0)
    """Queued jobs that this process works on at once. 0 leaves them to other processes."""
    job_lease_seconds: float = Field(default=30, gt=0)
    """How long a worker may be silent before another takes over its jobs."""

    def models_of(self, tenant: str) -> set[str]:
        allowed = self.limits_of(tenant).models
        return {alias for alias in self.models if allowed is None or alias in allowed}

    def limits_of(self, tenant: str) -> TenantLimits:
        defaults = self.tenant_limits.get("*", TenantLimits())
        own = self.tenant_limits.get(tenant, TenantLimits())
        return defaults.model_copy(update={name: getattr(own, name) for name in own.model_fields_set})
