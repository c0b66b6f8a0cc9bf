"""The command line: parse, call Study, print. Each module adds its commands to `main`."""

import importlib
import pkgutil

from extremism.cli.base import main

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["main"]
