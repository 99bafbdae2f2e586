"""Servers on loopback: `git http-backend` behind a password, a proxy, and `git daemon`."""

import base64
import os
import select
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler
from urllib.parse import urlsplit

USER, PASSWORD = "user", "not-a-real-password"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        body = self._body()
        self.server.authorizations.append(self.headers.get("Authorization"))
        expected = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers.get("Authorization") != f"Basic {expected}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        _, _, path, query, _ = urlsplit(self.path)  # through a proxy it comes as a whole URL
        self.server.received += len(body)
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": USER,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        answer = subprocess.run(
            ["git", "http-backend"], input=body, env=environment, capture_output=True
        )
        head, _, content = answer.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n") if line)
        self.server.sent += len(content)
        self.send_response(int(headers.pop("Status", "200")[:3]))
        for name, value in headers.items():
            self.send_header(name, value)
        if "Content-Length" not in headers:
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline() or "0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)


class _Proxy(BaseRequestHandler):
    """Whatever it is asked for, it leads to the one server that it was made for."""

    def handle(self):
        self.server.connections += 1
        first = self.request.recv(1 << 16)
        with socket.create_connection(self.server.target) as far:
            if first.startswith(b"CONNECT"):
                self.request.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            else:
                far.sendall(first)
            other = {far: self.request, self.request: far}
            with suppress(ConnectionError):
                while True:
                    ready = select.select(list(other), [], [])[0][0]
                    data = ready.recv(1 << 16)
                    if not data:
                        return
                    other[ready].sendall(data)


@contextmanager
def _serving(server):
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def http(root, certificate=None):
    """With the path for a new self-signed `certificate`, https."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.root, server.received, server.sent, server.authorizations = root, 0, 0, []
    server.url = f"http://127.0.0.1:{server.server_port}"
    if certificate:
        key = certificate.with_suffix(".key")
        request = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-days",
            "2",
            "-subj",
            "/CN=127.0.0.1",
        ]
        files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
        subprocess.run([*request, *files], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = server.url.replace("http", "https")
    return _serving(server)


def proxy(target):
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Proxy)
    server.target, server.connections = target.server_address, 0
    server.address = f"127.0.0.1:{server.server_port}"
    return _serving(server)


@contextmanager
def daemon(root):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = subprocess.check_output(["git", "--exec-path"], text=True).strip() + "/git-daemon"
    options = ["--listen=127.0.0.1", f"--port={port}", "--export-all", "--enable=receive-pack"]
    with subprocess.Popen(
        [program, *options, f"--base-path={root}"], stderr=subprocess.DEVNULL
    ) as process:
        try:
            for _ in range(200):
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield f"git://127.0.0.1:{port}"
        finally:
            process.kill()
