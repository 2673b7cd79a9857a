"""Takes docs/page.png from the live page of `parsewatch demo --serve`, which takes five minutes."""

import time

from support.browser import browse
from support.processes import PARSEWATCH, ROOT, free_port, running

if __name__ == "__main__":
    with running([*PARSEWATCH, "demo", "--serve", "--port", port := free_port(), "--incident-after", 180]):
        time.sleep(300)
        browse(f"http://127.0.0.1:{port}/", f"--screenshot={ROOT / 'docs/page.png'}", "--window-size=1280,770")
