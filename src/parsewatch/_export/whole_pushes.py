"""HTTP requests that cannot be taken for whole if their process is killed while it sends them.

Pushgateway 1.5 accepts a push that breaks off after the headers or after any line, and drops the other counts that it
had. So no write but the last ends with a line, and each is small enough for a socket to take at once.
"""

import re
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, Request, build_opener

_WRITE = re.compile(rb".{0,4000}(?:\Z|[^\n])", re.DOTALL)


class _Connection(HTTPConnection):
    def endheaders(self, *args: Any, **kwargs: Any) -> None:
        self.connect()
        parts: list[bytes] = []
        vars(self)["send"] = parts.append
        super().endheaders(*args, **kwargs)
        del vars(self)["send"]
        for piece in filter(None, _WRITE.findall(b"".join(parts))):
            self.send(piece)


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Handler(HTTPHandler, HTTPSHandler):
    def do_open(self, http_class: Any, req: Request, **options: Any) -> Any:
        return super().do_open(_SecureConnection if req.type == "https" else _Connection, req, **options)


def opener() -> OpenerDirector:
    return build_opener(_Handler)
