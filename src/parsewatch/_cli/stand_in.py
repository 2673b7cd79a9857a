"""The demo's provider on loopback, which gives the recorded answer to each recorded email."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from parsewatch._cli.recorded import recorded_answers


@contextmanager
def stand_in_provider() -> Iterator[str]:
    """Yields its URL."""
    # Numbered, since the same question twice would pass for a retry.
    by_email = {f"No. {number}: {each['email']}": each for number, each in enumerate(recorded_answers(), 1)}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            self._send(list(by_email))

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            answer = by_email[request["messages"][0]["content"].partition("\n")[2]]
            choice = {
                "message": {"role": "assistant", "content": answer["text"]},
                "finish_reason": answer["finish_reason"],
            }
            self._send({"object": "chat.completion", "model": answer["model"], "choices": [choice]})

        def _send(self, data: object) -> None:
            body = json.dumps(data).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
