import re
import subprocess
import sys


def context(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_a_prompt_gets_the_local_time(installed):
    installed.run("config", "set", "timestamps", "true")
    reply = installed.hook("UserPromptSubmit", installed.session(), {"TZ": "IST-5:30"}, prompt="Hi")
    assert re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \w+ \(UTC\+05:30\)$", context(reply))


def test_the_timestamp_hook_imports_nothing_heavy(installed):
    installed.run("config", "set", "timestamps", "true")
    line = [sys.executable, "-I", "-X", "importtime", "-m", "ccarchive.hook", "user"]
    given = installed.payload("UserPromptSubmit", installed.session())
    for _ in range(2):  # the first run caches the parsed settings
        result = subprocess.run(
            line, input=given, env=installed.env, capture_output=True, text=True
        )
    assert "local time" in result.stdout
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.M))
    assert not imported & {"typing", "tomllib", "subprocess", "dulwich", "click", "datetime"}


def test_a_subagents_prompt_gets_no_time(installed):
    installed.run("config", "set", "timestamps", "true")
    assert installed.hook("UserPromptSubmit", installed.session(), agent_id="a1") == {}
