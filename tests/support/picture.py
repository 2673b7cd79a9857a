"""Draws docs/demo.svg from the real output of `parsewatch demo`."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

FORMAT = """<svg viewBox="0 0 {width} {height}" width="720" xml:space="preserve" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace }}
.{unique_id}-title {{ font: bold 18px sans-serif }}
{styles}</style>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""

if __name__ == "__main__":
    demo = [sys.executable, "-m", "parsewatch", "demo"]
    output = subprocess.check_output(demo, text=True, env={**os.environ, "FORCE_COLOR": "1", "TERM": "xterm"})
    console = Console(record=True, width=92, file=io.StringIO())
    console.print(Text.from_ansi(output.rstrip()))
    svg = console.export_svg(title="parsewatch demo", code_format=FORMAT, unique_id="demo")
    (Path(__file__).parents[2] / "docs/demo.svg").write_text(re.sub(r' clip-path="[^"]*"', "", svg))
