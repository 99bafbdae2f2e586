"""Stands in for Git Bash, which cannot start a program under wine. It knows only what a hook's
line uses: quotes, `;`, `||`, `2>/dev/null`, `echo` and `exit`."""

import shlex
import subprocess
import sys


def run(words, status):
    if words[0] == "exit":
        sys.exit(int([*words, status][1]))
    if words[0] == "echo":
        print(*words[1:], flush=True)
        return 0
    errors = None
    if words[-1] == "2>/dev/null":
        words, errors = words[:-1], subprocess.DEVNULL
    try:
        return subprocess.call(words, stderr=errors)
    except FileNotFoundError:
        if not errors:
            print(f"{words[0]}: No such file or directory", file=sys.stderr)
        return 127


def main(line):
    tokens = shlex.shlex(line.removeprefix("set _ `# <#`; "), posix=True, punctuation_chars=";|")
    tokens.whitespace_split = True
    words, status, is_skipped = [], 0, False
    for token in [*tokens, ";"]:
        if token not in (";", "||"):
            words.append(token)
            continue
        if not is_skipped:
            status = run(words, status)
        words, is_skipped = [], token == "||" and status == 0
    sys.exit(status)


if __name__ == "__main__":
    main(sys.argv[2])
