"""Loading what a `module:name` path points to."""

import os
import pkgutil
import sys
from typing import Any


def load(path: str) -> Any:
    """Looks in the working directory too. Raises ValueError with a one-line cause."""
    if ":" not in path:
        raise ValueError(f"{path} is not an import path; write it as module:name")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        return pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"cannot import {path}: {type(error).__name__}: {cause}") from None
