"""The engine's settings. A process reads them once, from `KUBELORE_*` variables, and passes them on."""

from pathlib import Path
from typing import Any, Literal, Self

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from kubelore.errors import InvalidInput
from kubelore.schema import CamelModel, added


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


class ModelAlias(CamelModel):
    """Where a model alias leads."""

    model: str
    """A litellm model string, such as `openai/gpt-5.4-mini`."""
    api_base: str | None = None
    """The endpoint's URL. By default, the provider's own."""
    api_key_env: str | None = None
    """The variable that holds the key."""
    timeout_seconds: float = Field(default=60, gt=0)
    """How long one call may take."""
    recall_timeout_seconds: float = added(2.0, gt=0)
    """For an embedder: how long a recall waits for its query's vector, before it searches by keywords alone."""
    version: str = ""
    """For an embedder: change it when other weights come to be served under the same name, to rebuild the vectors."""
    query_prefix: str | None = added(None)
    """For an embedder: the text before each query. By default, what the model's family expects."""
    passage_prefix: str | None = added(None)
    """For an embedder: the text before each stored text. By default, what the model's family expects."""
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
    transcripts_on_request: bool = True
    """Whether a caller may have a transcript kept (`keep_transcript`) under a profile that keeps none."""
    models: list[str] | None = None
    """The model aliases that the tenant may use."""


class Settings(Environment):
    database_url: str = Field(default_factory=lambda: f"sqlite:///{user_data_path('kubelore') / 'kubelore.db'}")
    """`postgresql://…` or `sqlite:///PATH`. By default, SQLite in the user's data folder.

    It takes libpq's parameters, such as `sslmode` and `connect_timeout` (2 s by default). Of several hosts, as in
    `db-1:5432,db-2:5432`, Kubelore uses the one that takes writes, and follows a failover.
    """
    database_pool_size: int = Field(default=10, ge=1)
    """Connections per process."""
    memory_budget_mib: int = Field(default=1024, ge=64)
    """Memory for the requests, jobs and traces in flight. Leave the process 1 GiB beside it.

    Work reserves 14 to 32 times its size and 600 bytes for each JSON value, or nothing if that is under 1 MiB. An
    eighth of the budget is kept for uploads. `kubelore_memory_reserved_bytes` shows what is in use.
    """
    hash_key: SecretStr | None = None
    """The key of the subject hashes in the erasure ledger. By default one is made and kept in the database."""
    embedder: str = "Xenova/all-MiniLM-L6-v2"
    """A local embedding model, a model alias, or a litellm model string. `none` gives keyword search alone."""
    models: dict[str, ModelAlias] = Field(default_factory=dict)
    """Model aliases, as JSON."""
    models_dir: Path = Field(default_factory=lambda: user_cache_path("kubelore") / "models")
    """Where local models are kept. By default, in the user's cache folder."""
    embedder_precision: Literal["int8", "float32"] = "int8"
    """The weights of the default embedder: `int8`, or the slower `float32`. Their vectors can be mixed."""
    embedder_threads: int = Field(default=1, ge=1)
    """Threads for one call of the local embedder; above 1, it is loaded twice. Requests already run side by side."""
    ner_threads: int = Field(default=1, ge=1)
    """Threads for one call of the name model."""
    milvus_uri: str | None = None
    """Search shared vectors in this Milvus: `http://HOST:19530`, or the path of a Milvus Lite `.db` file."""
    milvus_token: SecretStr | None = None
    """`USER:PASSWORD`, or an API key."""
    hooks_config: Path | None = None
    """A file of hook sets for embedded use."""
    tenant_limits: dict[str, TenantLimits] = Field(default_factory=dict)
    """Limits by tenant, as JSON. The key `*` gives the defaults."""
    install_namespace: str | None = None
    """Set in a cluster: the Kubernetes namespace that holds the plan ConfigMaps and the shared profiles."""
    baseline_hooks: list[str] = Field(default_factory=list)
    """Hook sets of the install namespace that apply to every tenant and run last, as JSON."""
    baseline_guidelines: list[str] = Field(default_factory=list)
    """GuidelineSets of the install namespace whose rules every tenant gets, as JSON."""
    baseline_retention: list[str] = Field(default_factory=list)
    """RetentionPolicies of the install namespace that sweep every tenant, as JSON."""
    audit_lifetime_days: int | None = Field(default=None, ge=30, le=36_500)
    """Audit entries are deleted after this many days, except in a namespace with a legal hold. By default, never.

    Nothing is deleted while a restored database awaits its ledger, and `lift_hold` and `delete_namespace` entries are
    always kept, since recovery needs them.
    """
    worker_concurrency: int = Field(default=8, ge=0)
    """Queued jobs that this process works on at once. 0 leaves them to other processes. While all of them are stuck, a
    quarter as many may start for other tenants."""
    job_lease_seconds: float = Field(default=30, gt=0)
    """How long a worker may be silent before another takes over its jobs."""

    job_drain_seconds: float = Field(default=20, ge=0)
    """How long a stopping process waits for its running jobs. Another takes over those that did not finish."""
    otlp_quiet_seconds: float = Field(default=10, ge=0, le=3600)
    """How long a trace must go without a new span to be learned from; three times that until its root span has come."""
    restore_id: str = ""
    """Set by the chart for a restore. A database that has not finished the restore with this id serves nobody."""
    pod_name: str | None = None
    """Set in runtime and worker pods, which report the plans that they have loaded in a Lease of that name."""
    pod_uid: str | None = None
    """The pod's UID."""

    def models_of(self, tenant: str) -> set[str]:
        allowed = self.limits_of(tenant).models
        return {alias for alias in self.models if allowed is None or alias in allowed}

    def limits_of(self, tenant: str) -> TenantLimits:
        defaults = self.tenant_limits.get("*", TenantLimits())
        own = self.tenant_limits.get(tenant, TenantLimits())
        return defaults.model_copy(update={name: getattr(own, name) for name in own.model_fields_set})
