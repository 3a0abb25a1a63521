"""A loopback proxy before a service of the test's own, which misbehaves on request."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Relay(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.line = f"{self.command} {self.path}"
        self.server.requests.append(self)
        script = next((acts for part, acts in self.server.script.items() if part in self.line and acts), None)
        with suppress(OSError):
            (script.pop(0) if script else Relay.relay)(self)

    do_POST = do_GET

    def ask(self):
        """The service's answer. Unless it is passed on, the client sees the connection close."""
        return self.server.behind.request(
            self.command, self.path, headers=dict(self.headers), content=self.body
        )

    def relay(self, change=bytes, cut=None):
        answer = self.ask()
        self.reply(answer.status_code, change(answer.content), cut)

    def reply(self, status, body=b"", cut=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body[:cut])


@contextmanager
def running_proxy(url):
    """`script` maps a part of a request line to what is done with the next such requests."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as proxy, httpx.HTTPTransport() as transport:
        proxy.behind = httpx.Client(base_url=url, transport=transport, trust_env=False, timeout=120)
        proxy.requests, proxy.script, proxy.url = [], {}, f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
