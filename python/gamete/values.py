"""The base of spaces, operators and algorithms: small frozen values."""

from __future__ import annotations

from typing import Any, ClassVar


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
        return dict(self._settings)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen: make a new one to change {name}")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other)["_settings"] == self._settings

    def __hash__(self) -> int:
        return hash((type(self), *self._settings.values()))

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in self._settings.items() if value is not None)
        return f"{type(self).__name__}({', '.join(given)})"
