"""What an NVIDIA chip can encode, and how it must be scheduled.

The public names are those of `__init__.pyi`; the modules below this one are not public. Each name is imported
on first use, so that a single query starts quickly.
"""

from importlib import import_module

__version__ = "0.1.0"

with open(__file__.rpartition(".")[0] + ".pyi", encoding="utf-8") as _stub:
    _IMPORTS = [line.split() for line in _stub]
_HOMES = {words[-1]: words[1] for words in _IMPORTS if words[:1] == ["from"]}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(_HOMES[name], __name__), name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
