"""Whether the garbage collector is running in this thread.

Before Python 3.12 a collection can start inside ContextVar.set, and a second set within it crashes the interpreter.
"""

import gc
import sys
from collections import OrderedDict

from parsewatch._threads import unpatched

_phases: OrderedDict[str, object] = OrderedDict(start=object(), stop=object())
_in_this_thread = unpatched("_local")()

# Each is called with the phase and a dict. They are built-in methods, since a signal handler would run inside a
# Python function, and the collector would swallow what it raises.
if sys.version_info < (3, 12):
    gc.callbacks.extend([_phases.__setitem__, _phases.move_to_end, _in_this_thread.__setattr__])  # type: ignore[list-item,unused-ignore]


def is_collecting() -> bool:
    return getattr(_in_this_thread, "start", None) is _phases["start"] and list(_phases)[-1] == "start"
