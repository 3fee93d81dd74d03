"""A `cached_property` that is computed once for each instance, without holding up other instances.

Python 3.11 has one lock for all instances of a class, so one tenant's request would wait for another's. Later versions
have none, so threads would each load the same model.
"""

import functools
from threading import RLock
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:
    cached_property = functools.cached_property  # noqa: TID251
else:

    class cached_property(functools.cached_property):  # noqa: TID251
        def __init__(self, func: Any) -> None:
            super().__init__(func)
            self._computing: dict[int, RLock] = {}

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            known, name = vars(instance), self.attrname
            with self._computing.setdefault(id(instance), RLock()):
                try:
                    return known[name] if name in known else known.setdefault(name, self.func(instance))
                finally:
                    self._computing.pop(id(instance), None)
