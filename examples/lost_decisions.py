"""Print what each compaction in this project removed, and the decisions that it may have lost."""

from ccarchive import Archive

archive = Archive.open()
archive.catch_up(".")
for session in archive.sessions("."):
    for compaction in session.compactions:
        diff = compaction.diff()
        print(
            f"{session.title}: compaction {compaction.number} removed {len(diff.removed)} messages"
        )
        for item in diff.lost:
            if item.decision:
                print(f"  line {item.said.line}: {item.said.text}")
