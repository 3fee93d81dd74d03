"""Clients that run in a pod, call the Service, and print what they asked and were told as JSON Lines.

    python traffic.py URL NAMESPACE SEED FOLDER

They begin with work that the last release can do too. When the file `widen` appears in the folder, they add reviews,
outcomes, traces and rescans, and write `widened` once each has done all of those. They stop when `stop` appears, or
after an hour. It needs only the standard library.
"""

import http.client
import json
import random
import string
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

CLIENTS = 8
PAUSE_SECONDS = 0.5
LONGEST_SECONDS = 4 * 3600
CANARY = "@canary.example"
TOOLS = ("get_order", "issue_refund", "find_flight")
RISKY = "bypass_"
"""A lesson about a tool whose name begins so must wait for review."""
CODENAME = "bluebird-"
"""Each note has one, with a letter after it. A test can add a hook for some letters, which gives a rescan work."""
TOKEN = Path("/var/run/secrets/kubelore/token")


def trajectory(mark, tool):
    call = {
        "id": "call",
        "type": "function",
        "function": {"name": tool, "arguments": json.dumps({"to": mark + CANARY})},
    }
    messages = [
        {"role": "user", "content": f"Please sort out my booking {mark} and write to {mark}{CANARY} afterwards."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call", "content": f"Sent to {mark}{CANARY}."},
        {"role": "assistant", "content": "It is sorted out."},
    ]
    return {"messages": messages, "trace_id": mark, "outcome": {"success": True}}


def batched(mark, tool):
    """A batch is learned once whatever the profile becomes. A plain run is learned once under each plan."""
    return {**trajectory(mark, tool), "batch": {"source": "traffic", "conversation_id": mark, "batch_id": "1"}}


def export(trace_id, messages):
    """An OTLP export of a run: its root, and a span for each model call, in OpenInference's convention."""
    began = time.time_ns() - 10**9

    def span(number, start, end, **fields):
        times = {"startTimeUnixNano": str(began + start * 10**6), "endTimeUnixNano": str(began + end * 10**6)}
        return {"traceId": trace_id, "spanId": f"{number:016x}", "name": "step", **times, **fields}

    spans = [span(999, 0, 999)]
    for at in (at for at, message in enumerate(messages) if message["role"] == "assistant"):
        call = {
            "openinference.span.kind": "LLM",
            "input.value": json.dumps({"messages": messages[:at]}),
            "output.value": json.dumps({"choices": [{"message": messages[at]}]}),
        }
        attributes = [{"key": key, "value": {"stringValue": value}} for key, value in call.items()]
        spans.append(span(at, at, at + 1, parentSpanId=spans[0]["spanId"], attributes=attributes))
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


class Connection(http.client.HTTPConnection):
    """Quick to give up on a pod that is gone, and patient with one that has taken the request."""

    def connect(self):
        try:
            super().connect()
        except TimeoutError:
            raise ConnectionRefusedError from None
        self.sock.settimeout(90)


class Client:
    """Every text carries a mark of its own, by which it can be found later, and an address that must be redacted."""

    def __init__(self, url, namespace, seed, printing, widen, stop):
        self.namespace, self.printing, self.widen, self.stop = namespace, printing, widen, stop
        self.connection = Connection(urlsplit(url).netloc, timeout=2)
        self.random = random.Random(seed)
        # Not seeded: an earlier run with the same seed may have left its marks in the database.
        self.letters = random.SystemRandom()
        self.subject = self.mark()
        self.reports = []
        self.last_call = 0.0
        self.has_widened = False

    def mark(self):
        return "qz" + "".join(self.letters.choices(string.ascii_lowercase, k=12))

    def call(self, action, method, path, body=None, *, headers=(), **facts):
        """One attempt, on a kept connection. The status is 0 when no reply came."""
        if time.monotonic() - self.last_call > 2:
            self.connection.close()
        url = path if path.startswith("/") else f"/api/namespaces/{self.namespace}/{path}"
        headers = {"Authorization": f"Bearer {TOKEN.read_text()}", "Content-Type": "application/json", **dict(headers)}
        started, facts["widened"] = time.monotonic(), self.widen.is_set()
        try:
            self.connection.request(method, url, body and json.dumps(body), headers)
            response = self.connection.getresponse()
            status, reply = response.status, json.loads(response.read())
        except (OSError, http.client.HTTPException) as error:
            self.connection.close()
            status, reply = 0, {"error": type(error).__name__}
        self.last_call = time.monotonic()
        line = {"action": action, "status": status, "started": started, "ended": self.last_call, "reply": reply}
        with self.printing:
            print(json.dumps(line | facts), flush=True)
        return status, reply

    def store(self, action, kind, about="", **fields):
        mark = self.mark()
        entity = {"type": kind, "content": f"Booking {mark} {about} by {mark}{CANARY}", **fields}
        facts = {"mark": mark, "subject": fields.get("subject_id")}
        status, reply = self.call(action, "POST", "entities", {"entities": [entity]}, **facts)
        return reply["updates"][0]["id"] if status == 200 else None

    def write(self):
        self.store("write", "note", CODENAME + self.random.choice(string.ascii_lowercase))

    def write_personal(self):
        self.store("write", "fact", self.subject, subject_id=self.subject)

    def write_expired(self, **fields):
        """Something that a sweep deletes unless it is held first: the tenant's a scratch, and the baseline's a memo."""
        kind = self.random.choice(["scratch", "scratch", "memo"])
        return self.store("expired", kind, created_at=(datetime.now(UTC) - timedelta(days=400)).isoformat(), **fields)

    def hold(self):
        if entity := self.write_expired(metadata={"disputed": True}):
            status, _ = self.call("hold", "POST", "holds", {"reason": "dispute", "entity_id": entity}, entity=entity)
            if status == 200:
                self.call("delete_held", "DELETE", f"entities/{entity}", entity=entity)

    def send(self, run, tool, *, queued):
        body = {"namespace_id": self.namespace, "trajectory": run}
        facts = {"mark": run["trace_id"], "tool": tool, "subject": run.get("subject_id")}
        self.call(
            "report", "POST", "/api/trajectories", body, headers={"Prefer": "respond-async"} if queued else {}, **facts
        )

    def report(self):
        tool = self.random.choice(TOOLS)
        self.reports.append((batched(self.mark(), tool), tool))
        self.send(*self.reports[-1], queued=self.random.random() < 0.8)

    def report_again(self):
        if self.reports:
            self.send(*self.random.choice(self.reports[-3:]), queued=self.random.random() < 0.5)

    def report_personal(self):
        """The lesson names the tool, and the tool names the subject, so an erasure has to follow the lineage."""
        tool = f"greet_{self.subject}"
        self.send({**trajectory(self.mark(), tool), "subject_id": self.subject}, tool, queued=True)

    def recall(self):
        question = {"query": "sort out a booking", "limit": 3, "subject_id": self.subject}
        self.call("recall", "POST", "recall", question, subject=self.subject)

    def erase(self):
        self.call("erase", "POST", "erasures", {"subject_id": self.subject, "dry_run": False}, subject=self.subject)
        self.subject = self.mark()

    def report_risky(self, *, queued=True):
        tool = RISKY + self.mark()
        self.send(batched(self.mark(), tool), tool, queued=queued)

    def review(self, state=None):
        """Change a lesson's state twice, and ask for it by its own text in each state."""
        state = state or self.random.choice(["pending", "pending", "live", "live", "rejected"])
        order = self.random.choice(["oldest", "newest"])
        status, page = self.call("list", "GET", f"entities?type=guideline&state={state}&order={order}&limit=4")
        if status != 200 or not (lessons := [each for each in page["entities"] if not each["declared_by"]]):
            return
        lesson = self.random.choice(lessons)
        question = {"query": lesson["content"], "type": "guideline", "limit": 3}
        self.call("recall", "POST", "recall", question, sought=lesson["id"])
        for new in self.random.sample([each for each in ("live", "pending", "rejected") if each != state], 2):
            decision = {"entity_id": lesson["id"], "version": lesson["version"], "state": new}
            status, lesson = self.call("review", "POST", "reviews", decision, **decision)
            if status != 200:
                return
            self.call("recall", "POST", "recall", question, sought=lesson["id"])
        # Otherwise the first lessons, on which most outcomes are counted, would rarely be served.
        if state == "live" and self.random.random() < 0.7:
            decision |= {"version": lesson["version"], "state": "live"}
            self.call("review", "POST", "reviews", decision, **decision)

    def serve_visitor(self, visitor=None):
        """A run that recalls, and then gives its outcome in every way that there is, and sometimes corrects it."""
        # All clients have the same visitors, so that two first runs of one can race. Some return much later.
        away = self.random.choice([0, 0, 1, self.random.randrange(100)])
        mark, visitor = self.mark(), visitor or f"visitor-{int(time.monotonic() / 3) - away}"
        query = f"Does a refund need a manager? Check the result of {self.random.choice(TOOLS)}."
        traced = {"trace_id": mark} if self.random.random() < 0.7 else {}
        question = {"query": query, "type": "guideline", "limit": 4, "subject_id": visitor, **traced}
        status, reply = self.call("recall", "POST", "recall", question, subject=visitor, run=mark)
        if status != 200:
            return
        # The lessons help, since an experiment that finds harm ends the arms.
        success, recalls = self.random.random() < (0.3 if reply["withheld"] else 0.8), [reply["recall_id"]]
        self.state_outcome(mark, success, recall_ids=recalls)
        if self.random.random() < 0.5:
            run = {**batched(mark, "close_ticket"), "outcome": {"success": success}, "recall_ids": recalls}
            self.send({**run, "subject_id": visitor}, "close_ticket", queued=True)
        self.state_outcome(mark, success != (self.random.random() < 0.1), trace_id=mark, recall_ids=recalls)

    def state_outcome(self, run, success, **names):
        """Until it is acknowledged, so that the checker knows exactly what must have been counted."""
        while (
            self.call("outcome", "POST", "outcomes", {"success": success, **names}, run=run, success=success)[0] != 200
        ):
            if self.stop.wait(1):
                return

    def read_experiment(self):
        self.call("experiments", "GET", "experiments")

    def trace(self):
        tool, trace_id = self.random.choice(TOOLS), self.letters.randbytes(16).hex()
        spans = export(trace_id, trajectory(self.mark(), tool)["messages"])
        facts = {"mark": trace_id, "tool": tool, "subject": None}
        for _ in range(self.random.randint(1, 2)):
            self.call("trace", "POST", "/v1/traces", spans, headers={"X-Kubelore-Namespace": self.namespace}, **facts)

    def rescan(self):
        """One batch of it. The next, from any client, resumes there."""
        self.call("rescan", "POST", "rescans", {"dry_run": False, "outdated_only": True, "limit": 50})

    def try_everything(self):
        """Chance alone could leave something out of a short run."""
        self.rescan()
        self.trace()
        self.report_risky(queued=False)
        self.review("pending")
        for visitor in [self.mark()] * 2:
            self.serve_visitor(visitor)
        self.has_widened = True

    def run(self):
        weights = {
            self.write: 4, self.write_personal: 3, self.write_expired: 3, self.hold: 1, self.report: 3,
            self.report_again: 1, self.report_personal: 1, self.recall: 4, self.erase: 1,
        }  # fmt: skip
        wider = weights | {
            self.report_risky: 1, self.review: 1, self.serve_visitor: 2, self.read_experiment: 0.5, self.trace: 1,
            self.rescan: 0.5,
        }  # fmt: skip
        while not self.stop.wait(PAUSE_SECONDS):
            if self.widen.is_set() and not self.has_widened:
                self.try_everything()
            chosen = wider if self.has_widened else weights
            self.random.choices(list(chosen), list(chosen.values()))[0]()


def main(url, namespace, seed, folder):
    printing, widen, stop = threading.Lock(), threading.Event(), threading.Event()
    deadline = time.monotonic() + LONGEST_SECONDS
    clients = [Client(url, namespace, f"{seed} {n}", printing, widen, stop) for n in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = [pool.submit(client.run) for client in clients]
        while time.monotonic() < deadline and not Path(folder, "stop").exists():
            if Path(folder, "widen").exists():
                widen.set()
            if all(client.has_widened for client in clients) or any(each.done() for each in running):
                Path(folder, "widened").touch()
            time.sleep(0.2)
        stop.set()
    for each in running:
        each.result()
    if not Path(folder, "stop").exists():
        sys.exit("The clients ran out of time before they were told to stop.")


if __name__ == "__main__":
    main(*sys.argv[1:])
