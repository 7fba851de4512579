from __future__ import annotations

import json
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import httpx


class Seen(NamedTuple):
    method: str
    path: str
    key: str | None
    body: Any


class Reply(NamedTuple):
    status: int
    body: Any = None
    retry_after: str = "0"


HANG_UP = Reply(0)


class Cut(NamedTuple):
    """As a fault, it passes on only some bytes of a stream. A clean one hides that more were due."""

    bytes: int
    is_clean: bool = False
    # It then ends as the platform ends one whose worker has died.
    ends_in_error: bool = False


def lose_the_answer(_: object) -> None:
    """As a fault, it hangs up once the platform has answered."""


def refusal(status: int, code: str) -> Reply:
    return Reply(status, {"error": {"code": code, "message": f"It is {code}.", "request_id": "req_1"}})


class Proxy(ThreadingHTTPServer):
    """Passes requests to the platform. Each of `faults` first takes one: it is a reply, or edits the real answer."""

    def __init__(self, platform_url: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.platform = httpx.Client(base_url=platform_url, timeout=None, trust_env=False)
        self.seen: list[Seen] = []
        self.faults: list[Reply | Cut | Callable[[Any], object] | None] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *details: Any) -> None:
        # A call that has failed hangs up on its other requests.
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(*details)


class Handler(BaseHTTPRequestHandler):
    server: Proxy

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if len(body) < int(self.headers.get("content-length", 0)):
            return
        is_file = self.headers["content-type"] == "application/octet-stream"
        shown = len(body) if is_file else json.loads(body or "0")
        self.server.seen.append(Seen(self.command, self.path, self.headers["idempotency-key"], shown))
        reply = self.server.faults.pop(0) if self.server.faults else None
        if not isinstance(reply, Reply):
            headers = {
                name: self.headers[name] for name in ("authorization", "idempotency-key") if name in self.headers
            }
            real = self.server.platform.request(self.command, self.path, content=body, headers=headers)
            if not real.headers["content-type"].startswith("application/json"):
                return self.pass_stream(real, reply)
            edit, reply = reply, Reply(real.status_code, real.json(), real.headers.get("retry-after", "0"))
            if edit is lose_the_answer:
                reply = HANG_UP
            elif edit:
                edit(reply.body)
        if reply is not HANG_UP:
            self.send_response(reply.status)
            self.send_header("retry-after", reply.retry_after)
            self.end_headers()
            self.wfile.write(b"" if reply.body is None else json.dumps(reply.body).encode())

    def pass_stream(self, real: httpx.Response, fault: Any) -> None:
        """An edit returns the bytes to send."""
        content = fault(real.content) if callable(fault) else real.content
        cut = fault if isinstance(fault, Cut) else Cut(len(content))
        self.send_response(real.status_code)
        for name in real.headers.keys() & {"content-type", "x-request-id", "x-rewardline-rows"}:
            self.send_header(name, real.headers[name])
        if not cut.is_clean:
            self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: cut.bytes])
        if cut.ends_in_error:
            error = {"code": "worker_unavailable", "message": "It broke.", "request_id": real.headers["x-request-id"]}
            self.wfile.write(f"\n{json.dumps({'error': error})}\n".encode())

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_: object) -> None:
        pass
