"""The real platform, and a mock of the two outside services that it calls in these tests."""

from __future__ import annotations

import json
import os
import re
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from samples import KEY, ROOT


class Platform(NamedTuple):
    url: str
    process: subprocess.Popen[str]


@contextmanager
def served(data: Path, port: str = "0") -> Iterator[Platform]:
    command = ["node", str(ROOT / "dist/rewardline.js"), "serve", "--port", port, "--data", str(data)]
    environment = {**os.environ, "REWARDLINE_API_KEY": KEY, "REWARDLINE_ALLOW_PRIVATE_ENDPOINTS": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://[\d.:]+", process.stdout.readline())
            assert address, "The platform did not start. Run `npm run build` first."
            yield Platform(address[0], process)
        finally:
            process.terminate()


class Outside(ThreadingHTTPServer):
    """A remote verifier, which scores a number as itself, and a store of small S3 objects by their paths."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.objects: dict[str, bytes] = {}
        # This number and those above it wait for `released`.
        self.held_from = float("inf")
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """The platform hangs up on the calls of a batch that is stopped."""


class Handler(BaseHTTPRequestHandler):
    server: Outside

    def do_POST(self) -> None:
        number = int(json.loads(self.body())["completion"])
        if number >= self.server.held_from:
            self.server.released.wait()
        self.reply(200, json.dumps({"score": number}).encode())

    def do_PUT(self) -> None:
        self.server.objects[self.path.split("?")[0]] = self.body()
        self.reply(200, b"")

    def do_GET(self) -> None:
        content = self.server.objects[self.path.split("?")[0]]
        self.reply(206 if "range" in self.headers else 200, content)

    do_HEAD = do_GET

    def body(self) -> bytes:
        return self.rfile.read(int(self.headers["content-length"]))

    def reply(self, status: int, content: bytes) -> None:
        self.send_response(status)
        self.send_header("etag", '"1"')
        self.send_header("content-length", str(len(content)))
        if status == 206:
            self.send_header("content-range", f"bytes 0-{len(content) - 1}/{len(content)}")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def log_message(self, *_: object) -> None:
        pass
