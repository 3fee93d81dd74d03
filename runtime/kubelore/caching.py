"""A `cached_property` without the lock that Python 3.11 shares among all instances of a class.

Under that lock, one tenant's long computation would hold up the same property of every other request.
"""

import functools
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:
    cached_property = functools.cached_property  # noqa: TID251
else:

    class cached_property(functools.cached_property):  # noqa: TID251
        """Threads that ask at once may each compute the value, but all get the one that was stored first."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
