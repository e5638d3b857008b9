"""A loopback server that plays an OpenAI-compatible endpoint from a script, for injecting faults.

    with ScriptedServer(Reply(status=429, headers={"Retry-After": "0"}), "Hello.") as server:
        assert server.model().complete("system", "user") == "Hello."
        assert len(server.requests) == 2

Each step answers one request, and the last answers all the rest. A step is a `Reply`, the text of a
completion, or a function from the `Request` to either.
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kgmem.llm import ChatModel


@dataclass
class Reply:
    content: object = ""
    finish_reason: str = "stop"
    status: int = 200
    body: str | None = None
    """Sent in place of a completion."""
    headers: dict = field(default_factory=dict)
    stall: bool = False
    """Never answer."""
    drip: bool = False
    """Send a space now and then, for ever."""
    hang_up: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    json: dict

    @property
    def system(self):
        return self.json["messages"][0]["content"]

    @property
    def user(self):
        return self.json["messages"][-1]["content"]


def refusal(status, message="", **headers):
    body = json.dumps({"error": {"message": message}})
    return Reply(status=status, body=body, headers={k.replace("_", "-"): v for k, v in headers.items()})


def failure(status, **error):
    return Reply(status=status, body=json.dumps({"error": error}))


def choice(**fields):
    return Reply(body=json.dumps({"choices": [fields]}))


FILTERED = failure(400, message="The response was filtered.", type=None, param="prompt", code="content_filter")
DECLINED = choice(message={"content": None, "refusal": "I cannot help with Zorvalin."}, finish_reason="stop")
OVER_OUTPUT = refusal(400, "Could not finish the message because max_tokens or model output limit was reached.")


class ScriptedServer(ThreadingHTTPServer):
    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script)
        self.requests = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self._lock = threading.Lock()

    def model(self, **options):
        return ChatModel(self.url, "scripted", **options)

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        step = step(request) if callable(step) else step
        return step if isinstance(step, Reply) else Reply(step)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(Request(self.path, dict(self.headers), sent))
        if reply.stall:
            self.server.closing.wait()
        if not (reply.stall or reply.hang_up):
            with suppress(ConnectionError):
                self._answer(reply)

    def _answer(self, reply):
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        while reply.drip and not self.server.closing.wait(0.02):
            self.wfile.write(b" ")
        message = {"role": "assistant", "content": reply.content}
        completion = {"choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}]}
        self.wfile.write((json.dumps(completion) if reply.body is None else reply.body).encode())

    def log_message(self, *arguments):
        pass
