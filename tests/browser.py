"""A headless Chromium, driven through its debugging protocol."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.tools import program

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-smooth-scrolling "
    "--lang=en-US --window-size=1300,700 --remote-debugging-port=0"
)
KEY_CODES = {"Tab": 9, "Enter": 13, "PageDown": 34, "End": 35, "Home": 36, "ArrowUp": 38, "ArrowDown": 40}


class Tab:
    def __init__(self, socket):
        self.socket = socket
        self.numbers = count()
        self.session = {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network"):
            self.send(f"{domain}.enable")

    def receive(self, is_wanted):
        while not is_wanted(message := json.loads(self.socket.recv(60))):
            self.events.append(message)
        return message

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params, **self.session}))
        return self.receive(lambda message: message.get("id") == number)["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, url):
        self.events.clear()
        self.send("Page.navigate", url=url)
        if not self.seen("Page.loadEventFired"):
            self.receive(lambda message: message.get("method") == "Page.loadEventFired")

    def value(self, expression):
        return self.send("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def each(self, selector, expression="node.textContent"):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(node => {expression})")

    def text(self, selector):
        (text,) = self.each(selector)
        return text

    def press(self, *keys):
        """The browser's own response to a key, such as scrolling, goes by its code."""
        for key in keys:
            code = KEY_CODES.get(key, 0)
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code)

    def type(self, text):
        self.send("Input.insertText", text=text)

    def click(self, selector):
        where = "(node.scrollIntoView({block: 'nearest'}), node.getClientRects()[0].toJSON())"
        (box,) = self.each(selector, where)
        for kind in ("mousePressed", "mouseReleased"):
            at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def wait_until(self, condition):
        poll = f"new Promise(done => (function poll() {{ ({condition}) ? done() : setTimeout(poll, 10) }})())"
        self.send("Runtime.evaluate", expression=poll, awaitPromise=True)

    def resize(self, width, height):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )


@contextmanager
def browser_tab(profile):
    command = [program("chromium"), *FLAGS.split(), f"--user-data-dir={profile}"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as browser:
        try:
            address = next(found[0] for line in browser.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(address, proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            browser.terminate()
