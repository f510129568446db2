"""Packages that margind does not need until a call does."""
import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs {error.name}: install margind with its [{extra}] "
                                  "extra", name=error.name) from None
