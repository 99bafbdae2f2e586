"""The browser is driven by Textual's pilot, at 80 by 24."""

import asyncio
import time

import pytest

from ccarchive import Archive
from ccarchive.base import projects
from ccarchive.browser.app import Browser


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def rows(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return " ".join(" ".join(self.rows).replace("▌", " ").replace("│", " ").split())

    @property
    def chosen(self):
        """The card under the cursor."""
        return " ".join(row[1:].strip() for row in self.rows if row.startswith("▌"))

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def click(self, text):
        row, line = next((y, line) for y, line in enumerate(self.rows) if text in line)
        await self.pilot.click(offset=(line.index(text), row))
        await self.pilot.pause()

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def is_at(self, text):
        await self.until(lambda: text in self.chosen)

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self.rows)
            await asyncio.sleep(0.02)


@pytest.fixture
def browse(machine, monkeypatch):
    """As a decorator, runs a coroutine that takes a User. Gives the application afterwards."""
    for name in ("TMUX", "TERM_PROGRAM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)  # or a test would fill the real clipboard
    for name in ("HOME", "CLAUDE_CONFIG_DIR", "CCARCHIVE_HOME"):
        monkeypatch.setenv(name, machine.env[name])

    def run(steps):
        app = Browser(Archive.open(), projects.around(str(machine.project)))

        async def session():
            async with app.run_test(size=(80, 24), notifications=True) as pilot:
                await pilot.pause()
                await steps(User(pilot))

        asyncio.run(session())
        return app

    return run
