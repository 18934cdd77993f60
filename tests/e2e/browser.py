"""Headless Chromium, driven through a pipe with real mouse and key events."""

import base64
import json
import os
import select
import signal
import subprocess

from support import require

FLAGS = "--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
FLAGS += " --allow-pre-commit-input"  # else input is dropped until a new page's first frame is shown

KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27}
SETTLED = """(async () => {
    if (document.readyState !== "complete") await new Promise(done => addEventListener("load", done));
    if (typeof loaded !== "undefined") await loaded.catch(() => {});
    do await new Promise(requestAnimationFrame);
    while (typeof page !== "undefined" && (page.address.pause || page.steering.scrolling));
})()"""


class Browser:
    def __init__(self, box):
        require("chromium")
        line = f'exec chromium {FLAGS} --user-data-dir="$HOME/chromium" --remote-debugging-pipe 3<&0 4>&1 >&2'
        self.child = subprocess.Popen(["sh", "-c", line], env=box.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      stderr=subprocess.DEVNULL, start_new_session=True)
        self.unread, self.calls, self.session, self.events = b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        os.killpg(self.child.pid, signal.SIGKILL)
        self.child.communicate()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.child.stdout], [], [], 120)[0], "Chromium does not answer"
            more = os.read(self.child.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        self.child.stdin.write(json.dumps(message).encode() + b"\0")
        self.child.stdin.flush()
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, fragment="", width=1200, height=800, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.leave()
        self.events.clear()
        self.load("Page.navigate", url=path.as_uri() + fragment)

    def load(self, method, **params):
        """Sends a command that brings up another document, and waits for that."""
        before = len(self.seen("Page.frameNavigated"))
        self.call(method, **params)
        while len(self.seen("Page.frameNavigated")) == before:
            self.receive()
        self.value("0")

    def leave(self):
        self.load("Page.navigate", url="about:blank")

    def reload(self):
        self.load("Page.reload")

    def back(self, steps=1):
        history = self.call("Page.getNavigationHistory")
        here, there = (history["entries"][history["currentIndex"] - back] for back in (0, steps))
        if here["url"].split("#")[0] != there["url"].split("#")[0]:
            return self.load("Page.navigateToHistoryEntry", entryId=there["id"])
        self.value("void (window.moved = new Promise(done => addEventListener('popstate', done, {once: true})))")
        self.call("Page.navigateToHistoryEntry", entryId=there["id"])
        self.value("moved.then(() => 0)")

    def value(self, expression):
        """Once the page has drawn what is due, and has it in its address."""
        result = self.call("Runtime.evaluate", expression=f"{SETTLED}.then(() => ({expression}))", returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def text(self, element):
        return self.value(f"document.getElementById('{element}').innerText")

    def hover(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, x, y, times=1):
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=count)

    def drag(self, start, end):
        for kind, (x, y) in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", buttons=int(kind != "mouseReleased"), clickCount=1)

    def tap(self, x, y):
        self.value("void (window.tapped = new Promise(done => addEventListener('click', done, {once: true})))")
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.value("tapped.then(() => 0)")

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def screenshot(self):
        self.value("0")
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
