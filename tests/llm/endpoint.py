"""A chat endpoint on loopback that says what it is told to. It shows how replies are handled, not how good they are."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def calls(*made):
    """A turn of tool calls, each a name and its arguments."""
    listed = [
        {"id": f"c{at}", "type": "function", "function": {"name": name, "arguments": _spelled(arguments)}}
        for at, (name, arguments) in enumerate(made)
    ]
    return {"message": {"content": None, "tool_calls": listed}}


def tool_replies(request):
    return [json.loads(message["content"]) for message in request["messages"] if message["role"] == "tool"]


def _spelled(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        script = self.server.script
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(request) if callable(reply) else reply
        choice = reply if isinstance(reply, dict) else {"message": {"content": str(reply)}}
        with suppress(ConnectionError):
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *args):
        pass


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.says(500)

    def says(self, *script):
        """Each is a text, a choice, an HTTP status, or a function from the request to one. The last is repeated."""
        self.script, self.requests = list(script), []

    @property
    def config(self):
        return f'[llm]\nendpoint = "http://127.0.0.1:{self.server_port}/v1"\nmodel = "any"\n'

    @contextmanager
    def stalling(self, then):
        go = threading.Event()
        self.says(lambda _: go.wait() and then)
        try:
            yield
        finally:
            go.set()
