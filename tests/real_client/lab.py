"""A machine on which `claude` is the real client, talking to the scripted API."""

import json
import shlex
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from tests.real_client.api import Api, reply, tool
from tests.real_client.namespace import Namespace
from tests.support.machine import BIN, Machine

DEFAULT_MODEL = None  # whatever the client picks; its window is 1M
SMALL_MODEL = "claude-sonnet-4-6"  # its window is 200k
FULL = 190_000  # of 200k: the client compacts, and takes no prompt without
NEARLY_FULL = 170_000  # the client compacts, but would still take a prompt
_KEY = "dummy"
_HEADLESS = "-p --verbose --input-format stream-json --output-format stream-json"


class Lab(Machine):
    def __init__(self, root, client, project="project", model=SMALL_MODEL):
        super().__init__(root, project)
        self.full = FULL  # so many tokens in a reply, and the client compacts before going on
        self._namespace = Namespace()
        self.api = Api(self._namespace.listener)
        self.process = self.session_id = self.terminal = None
        self.events = []
        self.bin = root / "bin"
        for folder in (self.bin, root / "tmp"):
            folder.mkdir()
        launcher = shlex.join([*self._namespace.enter, str(client)])
        (self.bin / "claude").write_text(f'#!/bin/sh\nexec {launcher} "$@"\n')
        (self.bin / "claude").chmod(0o755)
        self.env |= {
            "PATH": f"{self.bin}:{BIN}:/usr/bin:/bin",
            "TMPDIR": str(root / "tmp"),
            "ANTHROPIC_API_KEY": _KEY,
            "ANTHROPIC_BASE_URL": self.api.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        allowed = ["Agent", "Bash", "Edit", "Read", "Skill", "Write"]
        settings = {"permissions": {"allow": allowed, "defaultMode": "default"}}
        if model is DEFAULT_MODEL:
            self.full = 390_000
        else:
            settings["model"] = model
        (self.config / "settings.json").write_text(json.dumps(settings))
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [_KEY], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        (self.config / ".claude.json").write_text(json.dumps(state))

    def change_settings(self, **values):
        path = self.config / "settings.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | values))

    def start(self, command="claude"):
        """Runs a shell command that ends in the client's, headless."""
        self.process = subprocess.Popen(
            ["sh", "-c", f"{command} {_HEADLESS}"],
            cwd=self.project,
            env=self.env,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def say(self, text, *replies):
        """One turn, with the model's answers. Returns the client's result."""
        self.api.script["main"] += replies
        watchdog = threading.Timer(120, self.process.kill)
        watchdog.start()
        try:
            turn = {"type": "user", "message": {"role": "user", "content": text}}
            print(json.dumps(turn), file=self.process.stdin, flush=True)
            for line in self.process.stdout:
                self.events.append(event := json.loads(line))
                if event["type"] == "result":
                    self.session_id = event["session_id"]
                    return event
            raise AssertionError("the client ended without a result")
        finally:
            watchdog.cancel()

    def stop(self):
        process, self.process = self.process, None
        try:
            process.communicate(timeout=60)
        finally:
            process.kill()
        self.settle()

    def claude(self, *arguments):
        return subprocess.run(
            [self.bin / "claude", *arguments],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def open_terminal(self):
        self.terminal = Terminal(self)
        self.terminal.until(self.terminal.is_ready)
        return self.terminal

    @property
    def transcript(self):
        (path,) = self.config.glob(f"projects/*/{self.session_id}.jsonl")
        return path

    def work(self, n):
        """Two ordinary turns: a Write, then parallel calls, then plain talk."""
        source = self.project / f"source{n}.txt"
        source.write_text(f"MK_body{n}\n")
        write = tool("Write", file_path=str(self.project / f"new{n}.txt"), content=f"MK_new{n}\n")
        self.say(
            f"MK_user{n}a use the tools",
            reply(f"MK_reply{n}a", write),
            reply(f"MK_reply{n}b", *commands(n), tool("Read", file_path=str(source))),
            reply(f"MK_reply{n}c"),
        )
        self.say(f"MK_user{n}b never touch the database", reply(f"MK_reply{n}d"))

    def close(self):
        if self.terminal:
            self.terminal.close()
        if self.process:
            self.stop()
        self.settle()
        self.api.shutdown()
        self.api.server_close()
        self._namespace.close()


def commands(n):
    """Two calls whose outputs carry markers that their inputs do not."""
    return [
        tool("Bash", command=f"printf 'MK%s\\n' _out{n}{x}", description=f"MK_call{n}{x}")
        for x in "xy"
    ]


class Terminal:
    """The interactive client, 80 columns wide, in a tmux server of its own."""

    def __init__(self, lab):
        self.lab = lab
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        self._tmux("new-session", "-d", "-x", "80", "-y", "100", "-c", lab.project, "claude")
        self._pid = int(self._tmux("display-message", "-p", "#{pane_pid}"))

    @property
    def screen(self):
        return "\n".join(filter(None, self._tmux("capture-pane", "-p").splitlines()))

    @property
    def words(self):
        """The screen without its line breaks."""
        return " ".join(self.screen.split())

    def is_ready(self):
        if "esc to decline" in self.words:  # the first start offers auto mode
            time.sleep(0.5)
            self.press("Escape")
            time.sleep(0.5)
        return "? for shortcuts" in self.words

    def enter(self, text, *replies):
        self.lab.api.script["main"] += replies
        self._tmux("send-keys", "-l", text)
        self.until(lambda: any(row.strip("❯ \xa0") == text for row in self._input_rows()))
        time.sleep(0.3)  # an Enter that comes with the text counts as pasted
        self.press("Enter")

    def press(self, key):
        self._tmux("send-keys", key)

    def say(self, text, *replies):
        """A whole turn. The last reply must open with a text that is not yet on the screen."""
        self.enter(text, *replies)
        self.wait_for(replies[-1].blocks[0]["text"])
        self.wait_until_idle()

    def wait_for(self, text):
        self.until(lambda: text in self.words)

    def wait_until_idle(self):
        self.until(lambda: "esc to interrupt" not in self.words)

    def until(self, condition):
        deadline = time.monotonic() + 45
        while not condition():
            assert time.monotonic() < deadline, self.screen
            time.sleep(0.15)

    def close(self):
        self._tmux("kill-server")
        deadline = time.monotonic() + 10
        while Path(f"/proc/{self._pid}/cwd").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        self._folder.cleanup()

    def _input_rows(self):
        return self.screen.split("─" * 80)[-2].splitlines()

    def _tmux(self, *arguments):
        line = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/socket", *arguments]
        return subprocess.run(
            line, env=self.lab.env, capture_output=True, text=True, check=True
        ).stdout
