from tests.support.invented_secrets import invent, private_key

KEY, PASSWORD = invent("anthropic"), invent("chosen-password")


def test_lists_each_secret_once_with_its_sessions_and_never_whole(machine):
    first, second = machine.session(), machine.session()
    first.turn("Hello")
    line = first.turn(f"Use \x1b[32m{KEY}\x1b[0m")
    second.tool("mcp__db__connect", {"password": PASSWORD}, KEY)
    spilled = second.path.with_suffix("") / "tool-results" / "key.txt"
    spilled.parent.mkdir(parents=True)
    pem, body = private_key("ec-key")
    spilled.write_text(pem, "utf-8")
    machine.run("snapshot", "--all")
    found = {secret["kind"]: secret for secret in machine.json("secrets")["secrets"]}
    assert list(found) == ["Anthropic key", "private key", "password"]
    assert found["Anthropic key"]["masked"] == f"sk-ant-****{KEY[-4:]}"
    assert {(s["id"], s["line"]) for s in found["Anthropic key"]["sessions"]} == {
        (first.id, line),
        (second.id, 2),
    }
    assert found["private key"]["sessions"][0]["file"] == "tool-results/key.txt"
    shown = machine.out("secrets") + machine.out("secrets", "--json")
    assert all(secret["id"] in shown for secret in found.values())
    assert not any(piece in shown for piece in (KEY[13:19], PASSWORD[:4], body[:6]))


def test_finds_what_only_an_old_snapshot_or_a_pin_holds(machine):
    made = machine.session()
    made.turn(f"Use {KEY}")
    machine.run("snapshot", made.path)
    made.path.write_bytes(b"")
    made.turn("A clean start")
    machine.run("snapshot", made.path)
    assert len(machine.json("secrets")["secrets"]) == 1
    machine.run("pin", f"DB_PASSWORD={PASSWORD}")
    made.turn(f"And {invent('npm')}")
    machine.run("snapshot", made.path)
    kinds = [secret["kind"] for secret in machine.json("secrets")["secrets"]]
    assert kinds == ["Anthropic key", "npm token", "password"]


def test_an_empty_archive(machine):
    assert "No likely secret" in machine.out("secrets")
