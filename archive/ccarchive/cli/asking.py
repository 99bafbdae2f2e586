"""`diff --ask`: say what will be sent, then let the user's own Claude judge."""

from ccarchive.api import Archive
from ccarchive.base.text import count
from ccarchive.claude import headless
from ccarchive.cli import output
from ccarchive.diff.asking import ROLE, Request
from ccarchive.sessions.diff import Diff
from ccarchive.sessions.judging import opinions
from ccarchive.views.redact import redacted

_BYTES_PER_TOKEN = 3.5
_TOKENS_OUT = 3000  # the verdicts, and the thinking before them
_DOLLARS_IN, _DOLLARS_OUT = 5e-6, 25e-6  # for each token, on a large model


def asked(change: Diff, redact: bool) -> Diff:
    def answer(request: Request) -> str:
        headless.program()
        prompt = request.prompt
        if redact:
            prompt, _ = redacted(prompt)
        output.note(_notice(request))
        return headless.answer(ROLE, prompt)

    if change.asked:
        output.note("Claude has judged this compaction before, so nothing is sent.")
    return opinions.ask(Archive.open().home, change, answer)


def _notice(request: Request) -> str:
    tokens = len(request.prompt.encode()) / _BYTES_PER_TOKEN
    dollars = tokens * _DOLLARS_IN + _TOKENS_OUT * _DOLLARS_OUT
    notice = (
        "Asking your Claude Code (claude -p, without tools, hooks or a saved session).\n"
        f"Sending the summary, {count(len(request.messages), 'thing')} you said with the text "
        f"before each, and {count(len(request.findings), 'finding')}.\n"
        f"About {round(tokens, -2):,.0f} tokens: roughly ${dollars:.2f} at API prices, "
        "or a little of your plan's usage."
    )
    if request.left_out:
        others = count(request.left_out, "less likely message")
        notice += f"\nThe built-in check judges the {others} that did not fit."
    return notice
