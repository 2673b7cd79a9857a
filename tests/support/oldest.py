"""Prints the lowest version of each dependency that the package declares, as pip arguments."""

import re
from importlib.metadata import requires

floors = (re.match(r"([\w-]+)>=([\d.]+)", requirement) for requirement in requires("parsewatch"))
print(*{f"{floor[1]}=={floor[2]}" for floor in floors if floor})
