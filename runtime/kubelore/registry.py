"""Plugins by id: built-ins, entry points and classes registered in code."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from pydantic import BaseModel

from kubelore.caching import cached_property
from kubelore.errors import InvalidInput
from kubelore.schema import Model

API_VERSION = 1

# Named as text, so that a plugin's module is imported only when a plan uses it.
_PROCESSORS = {
    "kubelore.procedures": "kubelore.processing.processors.procedures.processor:Procedures",
    "kubelore.recoveries": "kubelore.processing.processors.recoveries.processor:Recoveries",
    "kubelore.guidelines": "kubelore.processing.processors.guidelines.processor:Guidelines",
    "kubelore.facts": "kubelore.processing.processors.facts.processor:Facts",
}
_HOOKS = {
    "kubelore.pii": "kubelore.hooks.plugins.pii:Pii",
    "kubelore.pii_ner": "kubelore.hooks.plugins.pii_ner:PiiNer",
    "kubelore.secrets": "kubelore.hooks.plugins.secrets:Secrets",
    "kubelore.normalizer": "kubelore.hooks.plugins.normalizer:Normalizer",
    "kubelore.access_stamp": "kubelore.hooks.plugins.access_stamp:AccessStamp",
    "kubelore.recall_filter": "kubelore.hooks.plugins.recall_filter:RecallFilter",
    "kubelore.cpex": "kubelore.hooks.plugins.cpex:Cpex",
}
_ALIASES = {"evolve.guidelines": "kubelore.guidelines"}


class PluginInfo(Model):
    """An installed plugin."""

    id: str
    version: str | None = None
    description: str = ""
    config_schema: dict[str, Any] | None = None
    """The JSON Schema of its config."""
    available: bool = True
    error: str | None = None
    """Why it is unavailable."""


@dataclass(frozen=True)
class Plugin:
    """A loaded plugin class, with the id, version and config model that it declares."""

    id: str
    version: str
    config_model: type[BaseModel]
    cls: Any

    @property
    def key_version(self) -> int:
        """The version of the keys that a processor gives its proposals."""
        return int(getattr(self.cls, "key_version", 1))


class Registry:
    """The plugin classes of one entry point group. The registry never instantiates them."""

    def __init__(self, noun: str, group: str, built_in: Mapping[str, str]) -> None:
        self._noun, self._group, self._built_in = noun, group, built_in

    @cached_property
    def _sources(self) -> dict[str, list[EntryPoint | type]]:
        sources: dict[str, list[EntryPoint | type]] = {
            name: [EntryPoint(name, target, self._group)] for name, target in self._built_in.items()
        }
        for entry in entry_points(group=self._group):
            sources.setdefault(entry.name, []).append(entry)
        return sources

    def register(self, cls: type) -> None:
        plugin_id = getattr(cls, "id", None)
        if not isinstance(plugin_id, str) or not plugin_id:
            raise InvalidInput(f"{cls.__name__} needs an `id` to be registered as a {self._noun}")
        if plugin_id in self._sources:
            raise InvalidInput(f'the {self._noun} id "{plugin_id}" is already registered')
        self._describe(plugin_id, cls)
        self._sources[plugin_id] = [cls]

    def get(self, plugin_id: str) -> Plugin:
        plugin_id = _ALIASES.get(plugin_id, plugin_id)
        if plugin_id not in self._sources:
            raise InvalidInput(f'unknown {self._noun} "{plugin_id}"; installed: {", ".join(sorted(self._sources))}')
        source, *others = self._sources[plugin_id]
        if others:
            raise InvalidInput(f'two installed packages claim the {self._noun} id "{plugin_id}"; uninstall one')
        try:
            cls = source if isinstance(source, type) else source.load()
        except Exception as error:  # Importing runs a third party's code, which may raise anything.
            raise InvalidInput(f'the {self._noun} "{plugin_id}" cannot be imported: {error!r}') from error
        return self._describe(plugin_id, cls)

    def available(self) -> Iterator[Plugin]:
        """Every plugin that can be imported."""
        for plugin_id in sorted(self._sources):
            with suppress(InvalidInput):
                yield self.get(plugin_id)

    def list(self) -> list[PluginInfo]:
        return [self._info(plugin_id) for plugin_id in sorted(self._sources)]

    def _info(self, plugin_id: str) -> PluginInfo:
        try:
            plugin = self.get(plugin_id)
            schema = plugin.config_model.model_json_schema()
        except (InvalidInput, RuntimeError, TypeError) as error:
            return PluginInfo(id=plugin_id, available=False, error=str(error))
        summary = (plugin.cls.__doc__ or "").strip().partition("\n")[0]
        return PluginInfo(id=plugin_id, version=plugin.version, description=summary, config_schema=schema)

    def _describe(self, plugin_id: str, cls: Any) -> Plugin:
        what = f'the {self._noun} "{plugin_id}"'
        if getattr(cls, "id", plugin_id) != plugin_id:
            raise InvalidInput(f'{what} calls itself "{cls.id}"; its entry point must have the same name')
        if getattr(cls, "api_version", API_VERSION) != API_VERSION:
            raise InvalidInput(f"{what} has api_version {cls.api_version!r}; this Kubelore supports {API_VERSION}")
        config_model = getattr(cls, "config_model", None)
        if not (isinstance(config_model, type) and issubclass(config_model, BaseModel)):
            raise InvalidInput(f"{what} must name a pydantic model as its `config_model`")
        key_version = getattr(cls, "key_version", 1)
        if not isinstance(key_version, int) or (key_version > 1 and not callable(getattr(cls, "key_of", None))):
            raise InvalidInput(
                f"{what} needs a whole number as its `key_version`, and `key_of(entity)` if that is over 1"
            )
        return Plugin(plugin_id, str(getattr(cls, "version", "1")), config_model, cls)


@dataclass(frozen=True)
class Plugins:
    """The registries of processors and of hook plugins."""

    processors: Registry = field(default_factory=lambda: Registry("processor", "kubelore.processors", _PROCESSORS))
    hooks: Registry = field(default_factory=lambda: Registry("hook plugin", "kubelore.hooks", _HOOKS))

    @classmethod
    def including(cls, processors: Iterable[type] = (), hooks: Iterable[type] = ()) -> "Plugins":
        plugins = cls()
        for processor in processors:
            plugins.processors.register(processor)
        for hook in hooks:
            plugins.hooks.register(hook)
        return plugins
