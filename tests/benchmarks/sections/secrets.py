"""How many invented secrets are masked, how often public transcripts raise an alarm, how fast.

No value that is found in a public transcript is shown: it is only counted.
"""

import csv
import json
import random
import re
import time
import zlib
from collections import Counter, defaultdict

import zstandard

from ccarchive.secrets.redaction import redact
from ccarchive.store.stretches import Stretch
from ccarchive.upkeep.secrets import in_stretch
from tests.support import invented_secrets
from tests.support.invented_secrets import Case, invent
from tests.support.machine import SHARED

SEEDS = range(100, 105)
# Where a public transcript has one of these, its author meant a real secret to stand.
SLOT = re.compile(
    r"(?i)<?\byour[-_](?:[a-z]+[-_]){0,3}(key|token|secret|password)(?:[-_]here)?\b>?"
    r"|<(?:[a-z]+[-_]){0,3}(?:api[-_]key|token|secret|password)>"
)


def run(bench):
    shares = defaultdict(Counter)
    for seed in SEEDS:
        for case in invented_secrets.cases(seed):
            _judge(shares[case.group, case.held_out], case)
    alarms = {False: Counter(), True: Counter()}
    for held_out, data in _public():
        started = time.process_time()
        found = {text for _, text, _ in in_stretch(Stretch("transcript", 1, data))}
        seconds = time.process_time() - started
        alarms[held_out].update(files=1, bytes=len(data), alarms=len(found), seconds=seconds)
        for case in _in_real_text(data):
            _judge(shares[case.group, held_out], case)
    groups = dict.fromkeys(group for group, _ in shares)
    rows = [[group, _share(shares[group, True]), _share(shares[group, False])] for group in groups]
    bench.report.table("Invented secrets that are masked", ["", "Held out", "Tuned on"], rows)
    header = ["", "Transcripts", "MB", "Alarms", "Alarms per MB", "MB per CPU second"]
    rows = [_alarm_row("Held out", alarms[True]), _alarm_row("Tuned on", alarms[False])]
    bench.report.table("Alarms in public transcripts", header, rows)


def _judge(tally, case):
    output = redact([case.text]).texts.get(case.text, case.text)
    tally.update(cases=1, masked=int(not case.shows_in(output)))


def _public():
    """About half of the owners are held out."""
    for sources in sorted(SHARED.glob("*/SOURCES.tsv")):
        with sources.open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                owner = row["repository"].split("/")[0].lower()
                with zstandard.open(sources.parent / row["file"]) as packed:
                    yield zlib.crc32(owner.encode()) % 2 == 0 and owner != "entireio", packed.read()


def _in_real_text(data):
    """Tokens put between two words, and keys and passwords put where a placeholder stands."""
    chance = random.Random(len(data))
    texts = list(dict.fromkeys(_messages(data)))
    for kind in invented_secrets.TOKENS:
        text = chance.choice(texts)
        place = chance.choice([0, *(m.end() for m in re.finditer(r"[\s\"'=(:]", text))])
        secret = invent(kind, chance.random())
        around = f"{text[:place][-300:]}{secret} {text[place:][:300]}"
        yield Case("token, in real text", kind, "", secret.removeprefix("https://"), around)
    seen = set()
    for text in texts:
        for slot in SLOT.finditer(text):
            before, after = text[: slot.start()][-300:], text[slot.end() :][:300]
            if (before[-20:], slot[0]) in seen:
                continue
            seen.add((before[-20:], slot[0]))
            kinds = invented_secrets.KEYS
            if "password" in slot[0].lower():
                kinds = invented_secrets.PASSWORDS
            for kind in kinds:
                secret = invent(kind, chance.random())
                group = "key or password, in a real placeholder's place"
                yield Case(group, kind, "", secret, before + secret + after)


def _messages(data):
    for line in data.split(b"\n"):
        try:
            waiting = [json.loads(line).get("message")]
        except (ValueError, AttributeError):
            continue
        while waiting:
            value = waiting.pop()
            if isinstance(value, dict):
                waiting += value.values()
            elif isinstance(value, list):
                waiting += value
            elif isinstance(value, str) and " " in value:
                yield value


def _share(tally):
    if not tally:
        return ""
    return f"{tally['masked'] / tally['cases']:.1%} of {tally['cases']:,}"


def _alarm_row(name, tally):
    megabytes = tally["bytes"] / 1e6
    if not megabytes:
        return [name, 0, 0, "", "", ""]
    rates = [f"{tally['alarms'] / megabytes:.2f}", f"{megabytes / tally['seconds']:.0f}"]
    return [name, tally["files"], f"{megabytes:.0f}", tally["alarms"], *rates]
