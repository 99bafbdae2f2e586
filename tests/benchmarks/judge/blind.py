"""How well `diff --ask` does, with its prompts answered by a model that has seen no label.

python -m tests.benchmarks.judge.blind write FOLDER OUT    writes OUT/NN.prompt.txt
python -m tests.benchmarks.judge.blind score FOLDER OUT    reads OUT/NN.reply.txt
"""

import hashlib
import json
import sys
from pathlib import Path

from ccarchive.diff import asking
from tests.benchmarks import accuracy
from tests.benchmarks.judge import data

WITH_LOSSES, WITHOUT = 11, 4
LEAST_LABELS = 10


def chosen(sessions):
    """In the order of a hash of their names, so that no one picks them."""
    ordered = sorted(sessions, key=lambda session: hashlib.sha256(session.name.encode()).digest())
    losing = [session for session in ordered if accuracy.lost_decisions(session)]
    others = [s for s in ordered if s not in losing and len(s.labels) >= LEAST_LABELS]
    picked = {session.name for session in losing[:WITH_LOSSES] + others[:WITHOUT]}
    return [session.name for session in ordered if session.name in picked]


def write(sessions, out):
    out.mkdir(parents=True, exist_ok=True)
    judged = {session.name: (session, model) for session, model in accuracy.out_of_fold(sessions)}
    for number, name in enumerate(chosen(sessions), 1):
        session, model = judged[name]
        request = asking.request(session.chapters, model)
        (out / f"{number:02}.prompt.txt").write_text(f"{asking.ROLE}\n\n{request.prompt}", "utf-8")
        ids = {"messages": list(request.messages), "findings": list(request.findings)}
        (out / f"{number:02}.ids.json").write_text(json.dumps(ids), "utf-8")


def score(sessions, out):
    by_name = {session.name: session for session in sessions}
    lost, decisions = accuracy.Tally(), accuracy.Tally()
    for number, name in enumerate(chosen(sessions), 1):
        session = by_name[name]
        ids = json.loads((out / f"{number:02}.ids.json").read_text("utf-8"))
        request = asking.Request("", *map(dict.fromkeys, ids.values()), left_out=0)
        verdicts = asking.verdicts_in((out / f"{number:02}.reply.txt").read_text("utf-8"), request)
        gone, decided = set(), set()
        for item in request.messages:
            weight, fate = verdicts[item]
            line = int(item.partition(".")[0])
            if fate == "lost" and line in session.labels:
                gone.add(line)
                if weight in asking.DECISIONS:
                    decided.add(line)
        lost.add({line for line, label in session.labels.items() if label.lost}, gone)
        decisions.add(accuracy.lost_decisions(session), decided)
    print(f"lost: {lost}\ndecision: {decisions}")


if __name__ == "__main__":
    action, folder, out = sys.argv[1:]
    {"write": write, "score": score}[action](data.load(folder), Path(out))
