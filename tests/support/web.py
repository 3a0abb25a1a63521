"""A real HTTP server on loopback that serves a folder, records what it sent and misbehaves on request."""

import re
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append(self)
        self.name = unquote(urlsplit(self.path).path).lstrip("/")
        self.sent = 0
        with suppress(OSError):  # the client may hang up once it has enough
            (self.server.script.pop(0) if self.server.script else self.server.answer)(self)

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def reply(self, status, body=b"", cut=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.sent = len(body[:cut])
        self.wfile.write(body[:cut])

    def serve(self, ranges=True, root=None, **options):
        file = (root or self.server.root) / self.name
        if not file.is_file():
            return self.reply(404)
        data = file.read_bytes()
        options = {"ETag": f'"{zlib.crc32(data)}"', **options}
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not (ranges and asked):
            return self.reply(200, data, **options)
        start, end = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
        if start >= len(data):
            return self.reply(416)
        return self.reply(
            206, data[start : end + 1], Content_Range=f"bytes {start}-{end}/{len(data)}", **options
        )


class Site(ThreadingHTTPServer):
    """`script` holds the answers to the next requests, and `answer` gives the rest."""

    def __init__(self, root, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.root, self.requests, self.script, self.answer = root, [], [], Handler.serve
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"

    def sent(self, suffix=""):
        return sum(request.sent for request in self.requests if request.name.endswith(suffix))


@contextmanager
def serving(root, tls=None):
    with Site(root, tls) as site:
        threading.Thread(target=site.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
