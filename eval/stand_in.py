"""A stand-in for a model provider, on loopback: it keeps each request and gives one reply."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

REPLY = "The stand-in model has read your request."

Event = dict[str, Any]


@contextmanager
def serving() -> Iterator[tuple[str, list[Event]]]:
    """The provider's URL, and the list that its requests are added to."""
    requests: list[Event] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            dialect = next((d for path, d in _DIALECTS.items() if path in self.path), None)
            if dialect is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in dialect(f"reply{len(requests)}"):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            if dialect is _chat:
                self.wfile.write(b"data: [DONE]\n\n")

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def _chat(reply_id: str) -> list[Event]:
    chunk = {"id": reply_id, "object": "chat.completion.chunk", "model": "stand-in"}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", "content": REPLY}}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
    ]


def _responses(reply_id: str) -> list[Event]:
    content = [{"type": "output_text", "text": REPLY}]
    item = {"type": "message", "id": f"msg_{reply_id}", "role": "assistant", "content": content}
    return [
        {"type": "response.created", "response": {"id": reply_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": reply_id}},
    ]


def _messages(reply_id: str) -> list[Event]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": reply_id, "type": "message", "role": "assistant", "model": "stand-in"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": REPLY}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _gemini(reply_id: str) -> list[Event]:
    content = {"role": "model", "parts": [{"text": REPLY}]}
    return [{"responseId": reply_id, "candidates": [{"content": content, "finishReason": "STOP"}]}]


_DIALECTS = {
    "/chat/completions": _chat,
    "/responses": _responses,
    "/messages?": _messages,
    ":streamGenerateContent": _gemini,
}
