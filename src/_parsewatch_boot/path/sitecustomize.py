"""`parsewatch run` puts this directory first on PYTHONPATH. Any Python can start here, however old."""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_ours = sys.modules.pop("sitecustomize")
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]

try:
    from _parsewatch_boot import seams
except (ImportError, SyntaxError):
    # `run` says so. This process's stderr may be a pipe that another program reads.
    _is_watched = False
    try:
        with open(os.environ.get("PARSEWATCH_UNWATCHED", os.devnull), "a") as _file:
            _file.write(sys.executable + "\n")
    except EnvironmentError:  # noqa: UP024
        pass
else:
    _is_watched = True
    seams.install()

try:
    __import__("sitecustomize")  # The one that Python would have run.
except ImportError as _error:
    sys.modules["sitecustomize"] = _ours
    if "sitecustomize" not in str(_error):
        raise
finally:
    if _is_watched:
        sys.path.append(_HERE)  # For pydantic to find its plugin.
