"""Claude Code writes and edits files, its cleanup takes everything, and each version comes back."""

import hashlib
import json
import shutil

from tests.real_client.api import reply, tool

# Claude Code records no original for a file of this size.
LARGE = b"".join(b"\tline %d\n" % number for number in range(1500))
CELL = {"cell_type": "code", "id": "a", "source": ["x = 1"], "metadata": {}, "outputs": []}
AT_FIRST = {
    "dos.txt": b"one\r\ntwo\r\n\tthree\r\n",
    "mixed.txt": b"one\r\ntwo\r\nthree\nfour\r\n",
    "marked.txt": b"\xef\xbb\xbfone\ntwo\nthree",
    "wide.txt": "\ufeffone\ntwo\nthree é\n".encode("utf-16-le"),
    "large.go": b"one\ntwo\nthree\n" + LARGE,
    "large-dos.go": (b"one\ntwo\nthree\n" + LARGE).replace(b"\n", b"\r\n"),
}


def test_each_version_comes_back_byte_for_byte(each_lab):
    lab = each_lab
    lab.env["CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING"] = "1"  # as in the terminal
    lab.change_settings(permissions={"allow": ["Agent", "Bash", "Edit", "Write", "NotebookEdit"]})
    for name, content in AT_FIRST.items():
        (lab.project / name).write_bytes(content)
    (lab.project / "quotes.md").write_text("say “two”\n", "utf-8")
    notebook = {"cells": [CELL], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    (lab.project / "n.ipynb").write_text(json.dumps(notebook))
    truth = {path.name: [path.read_bytes()] for path in lab.project.iterdir()}

    def turn(*calls):
        lab.say("Change the files", *map(reply, calls), reply("Done."))
        for path in lab.project.iterdir():
            states = truth.setdefault(path.name, [])
            if states[-1:] != [path.read_bytes()]:
                states.append(path.read_bytes())

    def on(name, tool_name, **given):
        return tool(tool_name, file_path=str(lab.project / name), **given)

    def edit(name, old, new):
        return on(name, "Edit", old_string=old, new_string=new)

    lab.start()
    turn(*(on(name, "Read") for name in truth))
    turn(
        *(edit(name, "two", "2\n\t$& zwei") for name in AT_FIRST),
        edit("quotes.md", '"two"', '"2"'),
        on("new.py", "Write", content="a = 1\nb = 2\n"),
        tool(
            "NotebookEdit", notebook_path=str(lab.project / "n.ipynb"), cell_id="a", new_source="y"
        ),
        tool("Bash", command="cat > run.sh <<'EOF'\necho $HOME\nEOF"),
    )
    lab.api.script["sub"] += [reply(on("new.py", "Read")), reply(edit("new.py", "b = 2", "b = 3"))]
    turn(
        *(edit(name, "one", "") for name in AT_FIRST),
        edit("new.py", "absent", "fails"),
        tool("Agent", description="Edit", prompt="subagent-turn", run_in_background=False),
    )
    lab.stop()
    for folder in (lab.config / "projects", lab.config / "file-history", lab.project):
        shutil.rmtree(folder)
    lab.project.mkdir()

    assert {name: len(states) for name, states in truth.items()} == dict.fromkeys(AT_FIRST, 3) | {
        "quotes.md": 2,
        "n.ipynb": 2,
        "new.py": 2,
        "run.sh": 1,
    }
    found = {}
    for version in lab.json("files", "*"):
        found.setdefault(version["path"].rpartition("/")[2], []).append(version["sha256"])
    for name, states in truth.items():
        assert found[name] == [hashlib.sha256(state).hexdigest() for state in states], name
    first = lab.out("restore", "--file", "wide.txt", "--version", 1, "-o", "-", text=False)
    assert first == AT_FIRST["wide.txt"]
    lab.run("restore", "--file", "*")
    assert {p.name: p.read_bytes() for p in lab.project.iterdir()} == {
        name: states[-1] for name, states in truth.items()
    }
