"""Serves the page's three files and its searches, to the account that started it."""

import json
import os
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import psycopg

from .search import Request, Search

FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}


def account_of(client_port: int, server_port: int) -> int | None:
    """The user id that owns the other end of a connection within this machine."""
    ends = (f":{client_port:04X}", f":{server_port:04X}")
    for table in Path("/proc/net").glob("tcp*"):
        for _, local, remote, *details in map(str.split, table.read_text().splitlines()):
            if (local[-5:], remote[-5:]) == ends and details[6] != "0":  # a closed one has no inode
                return int(details[4])
    return None


class PageServer(ThreadingHTTPServer):
    """Takes its port at once, and answers from when `serve` is called."""

    search: Search

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def serve(self, search: Search) -> None:
        self.search = search
        self.serve_forever()


class Handler(BaseHTTPRequestHandler):
    server: PageServer

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if not self._is_welcome():
            self.send_error(HTTPStatus.FORBIDDEN)
        elif path in FILES:
            name, kind = FILES[path]
            self._send(Path(__file__).with_name(name).read_text("utf-8"), kind)
        elif path == "/layout":
            self._send(json.dumps(self.server.search.describe()), "application/json")
        elif path == "/search":
            self._search(unquote(query))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, *_: object) -> None:
        """A line for each key that is typed would be noise."""

    def _is_welcome(self) -> bool:
        # Another site could read the rows by making its own name resolve to this machine.
        is_named = self.headers.get("Host", "").partition(":")[0] in ("127.0.0.1", "localhost")
        accounts = (0, os.getuid(), int(os.environ.get("SUDO_UID", "0")))
        return is_named and account_of(self.client_address[1], self.server.server_port) in accounts

    def _search(self, request: str) -> None:
        try:
            answer = self.server.search.answer(Request(**json.loads(request)))
        except (psycopg.Error, ValueError, TypeError, OverflowError) as error:
            self._send(str(error), "text/plain", HTTPStatus.BAD_REQUEST)
        else:
            self._send(json.dumps(answer), "application/json")

    def _send(self, text: str, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", "default-src 'self'")
        self.send_header("X-Content-Type-Options", "nosniff")
        with suppress(ConnectionError):  # the visitor has left
            self.end_headers()
            self.wfile.write(body)
