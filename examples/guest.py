"""A BossAgents guest with nothing but Python's standard library.

It counts the records of one of the host's collections that hold a word.
Run it as: COUNTER_KEY=secret python3 guest.py HOST_URL [PORT]
Its card is in agent_registry.json.
"""

from __future__ import annotations

import hmac
import json
import os
import sys
import threading
import time
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

AGENT_ID = "guest-counter-001"
KEY = os.environ["COUNTER_KEY"]
HOST_URL = sys.argv[1].rstrip("/") + "/"
PORT = int(sys.argv[2]) if len(sys.argv) > 2 else 7422
MAX_BODY_BYTES = 1_000_000


def call_host(task: dict, url: str, body: dict | None = None) -> dict:
    """The callback's headers hold the task's key, which opens the data routes too."""
    if not url.startswith(HOST_URL):
        raise ValueError(f"{url} is not the host's")
    headers = {"Content-Type": "application/json", **task["callback"]["headers"]}
    try:
        with urlopen(Request(url, body and json.dumps(body).encode(), headers), timeout=10) as response:
            return json.load(response)
    except HTTPError as refusal:
        if refusal.code != 429:
            raise
        time.sleep(int(refusal.headers["Retry-After"]))
        return call_host(task, url, body)


def count_records(task: dict) -> dict:
    url = f"{task['context']['data']['url']}/{quote(task['input']['collection'], safe='/%')}?limit=1000"
    word = task["input"].get("word") or ""
    count = 0
    while url:
        page = call_host(task, url)
        count += sum(any(word in str(value) for value in record.values()) for record in page["records"])
        url = page["next"]
    return {"count": count}


def work(task: dict) -> None:
    started = time.monotonic()
    try:
        outcome = {"status": "completed", "output": count_records(task)}
    except HTTPError as refusal:
        outcome = {"status": "failed", "error": json.load(refusal)["error"]}
    except Exception as error:  # noqa: BLE001 - the host must hear of every failure
        outcome = {"status": "failed", "error": {"code": "INTERNAL_ERROR", "message": str(error), "retryable": True}}
    response = {
        "task_id": task["task_id"],
        "from": {"agent_id": AGENT_ID},
        "metadata": {"execution_duration_seconds": round(time.monotonic() - started, 3)},
        "completed_at": datetime.now(timezone.utc).isoformat(),
        **outcome,
    }
    # The host may be restarting. A second copy of a callback does no harm.
    for pause in (1, 5, 25, 0):
        try:
            call_host(task, task["callback"]["url"], response)
            return
        except OSError as error:
            if isinstance(error, HTTPError) and error.code < 500:
                return
            time.sleep(pause)


class Guest(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        if not hmac.compare_digest(self.headers.get("X-Agent-Key", "").encode(), KEY.encode()):
            return self.refuse(401, "AUTH_FAILED", "The key is missing or wrong.")
        try:
            task = json.loads(self.rfile.read(max(0, min(int(self.headers["Content-Length"]), MAX_BODY_BYTES))))
            task_id, capability = task["task_id"], task["capability_id"]
        except (KeyError, TypeError, ValueError):
            return self.refuse(400, "INVALID_INPUT", "That is not a task.")
        if capability != "record-count":
            return self.refuse(422, "CAPABILITY_UNAVAILABLE", "Only record-count is offered.")
        self.answer(202, {"task_id": task_id, "status": "running"})
        threading.Thread(target=work, args=(task,)).start()

    def refuse(self, status: int, code: str, message: str) -> None:
        self.answer(status, {"status": "failed", "error": {"code": code, "message": message, "retryable": False}})

    def answer(self, status: int, body: dict) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


server = ThreadingHTTPServer(("127.0.0.1", PORT), Guest)
print(f"ready on port {PORT}", flush=True)
server.serve_forever()
