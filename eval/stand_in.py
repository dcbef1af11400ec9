"""A stand-in for a model provider, on loopback: it keeps each request, and follows a script."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

REPLY = "The stand-in model has read your request."

Event = dict[str, Any]


class Call(NamedTuple):
    tool: str
    arguments: Event


@contextmanager
def serving(next_call: Callable[[], Call | None]) -> Iterator[tuple[str, list[Event]]]:
    """The provider's URL, and the list that its requests are added to.

    A request that offers tools is answered by `next_call`, if that has one. Any other gets REPLY.
    """
    requests: list[Event] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request)
            dialect = next((d for path, d in _DIALECTS.items() if path in self.path), None)
            if dialect is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            call = next_call() if request.get("tools") else None
            for event in dialect(f"reply{len(requests)}", call):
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


def _chat(reply_id: str, call: Call | None) -> list[Event]:
    chunk = {"id": reply_id, "object": "chat.completion.chunk", "model": "stand-in"}
    delta: Event = {"role": "assistant", "content": REPLY}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        made = {"index": 0, "id": f"call_{reply_id}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [made]}
    reason = "tool_calls" if call else "stop"
    return [
        chunk | {"choices": [{"index": 0, "delta": delta}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
    ]


def _responses(reply_id: str, call: Call | None) -> list[Event]:
    content = [{"type": "output_text", "text": REPLY}]
    item = {"type": "message", "id": f"msg_{reply_id}", "role": "assistant", "content": content}
    if call:
        namespace, _, name = call.tool.rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{reply_id}", "name": name}
        item |= {"arguments": json.dumps(call.arguments)}
        item |= {"namespace": namespace} if namespace else {}
    return [
        {"type": "response.created", "response": {"id": reply_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": reply_id}},
    ]


def _messages(reply_id: str, call: Call | None) -> list[Event]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": reply_id, "type": "message", "role": "assistant", "model": "stand-in"}
    block: Event = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": REPLY}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{reply_id}", "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    reason = "tool_use" if call else "end_turn"
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _gemini(reply_id: str, call: Call | None) -> list[Event]:
    part: Event = {"text": REPLY}
    if call:
        part = {"functionCall": {"name": call.tool, "args": call.arguments}}
    content = {"role": "model", "parts": [part]}
    return [{"responseId": reply_id, "candidates": [{"content": content, "finishReason": "STOP"}]}]


_DIALECTS = {
    "/chat/completions": _chat,
    "/responses": _responses,
    "/messages?": _messages,
    ":streamGenerateContent": _gemini,
}
