"""HTTP requests that leave in one write, so that a process that is killed sends all of one or none.

http.client writes the headers first. If no body follows, Pushgateway 1.5 takes that for an empty push, and drops the
counts that it had.
"""

from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, Request, build_opener


class _Connection(HTTPConnection):
    def endheaders(self, *args: Any, **kwargs: Any) -> None:
        self.connect()
        parts: list[bytes] = []
        vars(self)["send"] = parts.append
        super().endheaders(*args, **kwargs)
        del vars(self)["send"]
        self.send(b"".join(parts))


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Handler(HTTPHandler, HTTPSHandler):
    def do_open(self, http_class: Any, req: Request, **options: Any) -> Any:
        return super().do_open(_SecureConnection if req.type == "https" else _Connection, req, **options)


def opener() -> OpenerDirector:
    return build_opener(_Handler)
