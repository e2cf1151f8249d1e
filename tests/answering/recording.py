"""An OpenAI-compatible server on loopback that records requests and streams scripted replies."""

import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    finish: str | None = "stop"
    status: int = 200
    reasoning: str = ""
    silent: bool = False
    endless: bool = False
    pause: float = 0.0


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.headers.append(self.headers)
        reply = server.replies[min(len(server.bodies), len(server.replies)) - 1]
        reply = Reply(reply) if isinstance(reply, str) else reply
        if reply.silent:
            server.done.wait()
            return
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/event-stream" if reply.status == 200 else "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        if reply.status != 200:
            self.wfile.write(json.dumps({"error": {"message": reply.text}}).encode())
            return
        try:
            self.stream(reply)
        except ConnectionError:
            server.client_left.set()

    def stream(self, reply):
        self.send({"role": "assistant", "reasoning_content": reply.reasoning})
        while True:
            for piece in re.findall("(?s).{1,3}", reply.text):
                self.send({"content": piece})
                self.server.done.wait(reply.pause)
            if not reply.endless:
                break
        self.send({}, reply.finish)

    def send(self, delta, finish=None):
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *args):
        pass


@contextmanager
def recording():
    """Set `replies`, of which the last is repeated; read `bodies` and `headers`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.replies, server.bodies, server.headers = ["It was 21.5% [1]."], [], []
        server.done, server.client_left = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()
