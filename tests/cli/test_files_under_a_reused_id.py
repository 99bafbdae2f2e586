from tests.support.edits import write


def test_the_files_of_an_earlier_conversation_come_back(installed):
    for name in ("kiwi", "plum", "pear"):
        session = installed.session("reused")
        session.user(f"Write the {name} exporter")
        write(session, f"{name}.py", f"{name}\n")
        installed.run("snapshot", session.path)
        installed.run("files")
        session.path.unlink()
    versions = installed.json("files", "*.py")
    assert [version["request"].split()[2] for version in versions] == ["kiwi", "pear", "plum"]
    assert installed.out("restore", "--file", "kiwi.py", "-o", "-") == "kiwi\n"
