"""The base of spaces, operators and algorithms: small frozen values."""

from typing import Any, ClassVar


def brief(value: Any) -> str:
    """A value's repr, with a long tuple or list cut short."""
    if type(value) not in (tuple, list) or len(value) <= 6:
        return repr(value)
    if all(type(item) in (int, float, tuple) and item == value[0] for item in value):
        return f"[{value[0]!r}] * {len(value)}"
    return f"[{', '.join(map(repr, value[:3]))}, ... {len(value) - 3:,} more]"


class Value:
    """Compares, prints and pickles by its settings, which are its constructor's arguments.

    Frozen dataclasses would do as well, but each adds a millisecond to `import gamete`.
    """

    named: ClassVar[dict[str, type[Value]]] = {}
    _settings: dict[str, Any]

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("gamete."):
            Value.named[cls.__name__] = cls

    def _set(self, **settings: Any) -> None:
        vars(self).update(settings, _settings=settings)

    def _derive(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that would make this value again."""
        return dict(self._settings)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen: make a new one to change {name}")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other)["_settings"] == self._settings

    def __hash__(self) -> int:
        return hash((type(self), *self._settings.values()))

    def __repr__(self) -> str:
        given = [
            f"{name}={brief(item)}" for name, item in self._settings.items() if item is not None
        ]
        if len(given) > 8:
            given[6:] = [f"... {len(given) - 6:,} more"]
        return f"{type(self).__name__}({', '.join(given)})"
