"""Drives `dsh web` through the API that its own page uses."""

import json
import re
import subprocess
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue

import httpx
import psutil
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

PATIENCE = 420  # seconds; only a failing test waits this long


def run(argv, env, cwd=None):
    done = subprocess.run(argv, env=env, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, f"{argv}\n{done.stdout}{done.stderr}"
    return done.stdout


def until(condition):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class Model(ThreadingHTTPServer):
    """Answers each request with the next tool call of the script named in the user's latest message."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Completion)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        self.requests = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        names = re.findall(r"script-\w+", json.dumps([m for m in request["messages"] if m["role"] == "user"]))
        if "tools" not in request or not names:  # DSH also asks for a title
            return {"content": "Rust"}, "stop"
        turn = self.scripts[names[-1]]
        turn.requests.append(request)
        if not turn.steps:
            return {"content": "Done."}, "stop"
        name, arguments = turn.steps.pop(0)
        turn.call_ids.append(uuid.uuid4().hex)
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": turn.call_ids[-1], "type": "function", "function": function}
        return {"tool_calls": [call]}, "tool_calls"


class _Completion(BaseHTTPRequestHandler):
    def do_POST(self):
        delta, reason = self.server.answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": delta}, {"delta": {}, "finish_reason": reason}):
            self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0, **choice}]})}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *arguments):
        pass


class Host:
    def __init__(self, env, cwd, *options):
        self.model = Model()
        self.sessions = {}
        self._is_set_up = False
        urls = dict.fromkeys(("DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL"), self.model.url)
        self.process = psutil.Popen(
            ["dsh", "--profile", "web", *options, "--port", "0", "--no-open"],
            env={**env, **urls, "DEEPSEEK_API_KEY": "scripted"},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._cleanup = ExitStack()

    def __enter__(self):
        with self._cleanup as cleanup:
            cleanup.callback(self.model.shutdown)
            cleanup.callback(self.stop)
            printed = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in self.process.stdout)
            self.url = next(filter(None, printed))[0]
            self._http = cleanup.enter_context(
                httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)
            )
            events = connect(
                self.url.replace("http", "ws") + "/api/events.mux",
                proxy=None,
                max_size=None,
                ping_interval=None,
            )
            threading.Thread(target=self._listen, args=(cleanup.enter_context(events),), daemon=True).start()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error):
        self._cleanup.close()

    def stop(self):
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.wait(PATIENCE)

    def rpc(self, method, **payload):
        body = {"type": "client-request", "rpcId": uuid.uuid4().hex, "method": method, "payload": payload}
        result = self._http.post(f"/api/{method}", json=body).json()["result"]
        assert result["ok"], result
        return result.get("value")

    def modes(self):
        return {mode["id"]: mode for mode in self.rpc("agentPreset.list")["presets"]}

    def session(self, cwd, mode="cbh", wait=True):
        """Made as the page makes it: a standard session, then the choice of mode. Waits for the set-up."""
        session = Session(self, self.rpc("session.create", cwd=str(cwd))["sessionId"])
        self.sessions[session.id] = session
        if mode != "standard":
            until(lambda: mode in self.modes())
            self.rpc("agentPreset.select", sessionId=session.id, agentPreset=mode)
        if mode == "cbh" and wait and not self._is_set_up:
            until(lambda: "still going on" not in session.command("/cargo-doctor --help")["text"])
            self._is_set_up = True
        return session

    def processes(self, word):
        """The descendants of DSH that have this word on their command line."""
        return [child for child in self.process.children(recursive=True) if word in _command_line(child)]

    def _listen(self, events):
        with suppress(ConnectionClosed):
            for text in events:
                message = json.loads(text)
                event = message["payload"]
                if (session := self.sessions.get(event.get("sessionId"))) is None:
                    continue
                if event["type"] == "approval/requested":
                    session.questions.append(event["reason"])
                    if session.verdict:
                        self._respond(message["rpcId"], event, session.verdict)
                elif event["type"] == "session/event" and event["event"]["type"] == "turn/end":
                    session.endings.put(event["event"]["data"]["reason"])

    def _respond(self, rpc_id, asked, outcome):
        value = {"sessionId": asked["sessionId"], "approvalId": asked["approvalId"], "outcome": outcome}
        reply = {"type": "client-response", "rpcId": rpc_id, "result": {"ok": True, "value": value}}
        self._http.post("/api/respond", json=reply).raise_for_status()


def _command_line(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


class Session:
    def __init__(self, host, id):
        self.host = host
        self.id = id
        self.verdict = "rejected"  # on each request for approval; None leaves it open
        self.questions = []
        self.endings = SimpleQueue()

    def command(self, line):
        """A slash command's `{kind, text}`, or None if there is no such command."""
        value = self.host.rpc("commands/execute", args={"agentId": self.id, "line": line, "images": []})
        return value and value["result"]

    def script(self, *steps):
        """The calls, each a tool's name and its arguments, that the model makes when told the turn's name."""
        turn = Turn(self, steps)
        self.host.model.scripts[turn.name] = turn
        return turn

    def begin(self, *steps):
        turn = self.script(*steps)
        content = [{"type": "text", "text": turn.name}]
        self.host.rpc("session.prompt", sessionId=self.id, mode="queue", content=content)
        return turn

    def turn(self, *steps):
        turn = self.begin(*steps)
        ending = turn.wait()
        assert ending["kind"] == "completed", ending
        return turn

    def call(self, tool, /, **arguments):
        """What the model is told after one call."""
        return self.turn((tool, arguments)).results[0]

    def cancel(self):
        self.host.rpc("session.cancel", sessionId=self.id)


class Turn:
    def __init__(self, session, steps):
        self.session = session
        self.name = f"script-{uuid.uuid4().hex}"
        self.steps = list(steps)
        self.call_ids = []
        self.requests = []

    def wait(self):
        return self.session.endings.get(timeout=PATIENCE)

    @property
    def tools(self):
        """Those offered in the turn's first request."""
        return {tool["function"]["name"]: tool["function"] for tool in self.requests[0]["tools"]}

    @property
    def results(self):
        messages = self.requests[-1]["messages"]
        return [message["content"] for message in messages if message.get("tool_call_id") in self.call_ids]
