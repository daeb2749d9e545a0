"""Spaces and algorithms as JSON, to compare them with a checkpoint's or to make them again."""

import math
from typing import Any

from gamete.support.values import Value


def describe(value: Any) -> Any:
    if isinstance(value, Value):
        given = {name: describe(item) for name, item in value.settings.items() if item is not None}
        return {"class": type(value).__name__, "settings": given}
    if isinstance(value, (tuple, list)):
        return {"list" if isinstance(value, list) else "tuple": [describe(item) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[describe(key), describe(item)] for key, item in value.items()]}
    if (
        value is None
        or type(value) in (bool, int, str)
        or (type(value) is float and math.isfinite(value))
    ):
        return value
    # Code and other objects are never stored: only their names, and any fixed spelling of them.
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        name = type(value).__name__ if " at 0x" in repr(value) else repr(value)
    return {"python": name}


def holds_code(description: Any) -> bool:
    """Whether there is a Python object in it, which `rebuild` could not make."""
    if isinstance(description, dict):
        return description.keys() == {"python"} or any(map(holds_code, description.values()))
    return isinstance(description, list) and any(map(holds_code, description))


def rebuild(description: Any) -> Any:
    match description:
        case {"class": name, "settings": settings} if name in Value.named:
            return Value.named[name](**{key: rebuild(item) for key, item in settings.items()})
        case {"tuple": items}:
            return tuple(map(rebuild, items))
        case {"list": items}:
            return list(map(rebuild, items))
        case {"dict": items}:
            return {rebuild(key): rebuild(item) for key, item in items}
        case dict():
            raise ValueError(
                f"a checkpoint holds no code, so {spell(description)} must be given again"
            )
    return description


def spell(description: Any) -> str:
    match description:
        case {"class": name, "settings": settings}:
            return f"{name}({', '.join(f'{key}={spell(item)}' for key, item in settings.items())})"
        case {"tuple": items} | {"list": items}:
            return f"[{', '.join(map(spell, items[:8]))}{', ...' if len(items) > 8 else ''}]"
        case {"dict": items}:
            return ", ".join(f"{key}={spell(item)}" for key, item in items)
        case {"python": name}:
            return str(name)
    return repr(description)
