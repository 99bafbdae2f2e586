"""The hooks' entry: `python -m ccarchive.hook SCOPE [HOME]`, with the payload on standard input.

It never exits 2, which would block the user. Nothing is imported before it is known to be needed:
`json` alone takes half as long to load as the interpreter takes to start.
"""

import _thread
import gc
import os
import sys

_PATIENCE = 3.0


def main() -> None:
    gc.set_threshold(100_000)  # a hook is over long before collecting would be worth its time
    try:
        status = _run(sys.argv[1:])
    except BaseException as error:
        os.write(2, f"ccarchive: {error!r}\n".encode(errors="replace"))
        status = 1
    os._exit(status)  # tearing down the interpreter would only keep the user waiting


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["--check"]:
        __import__("ccarchive.sessions.capturing.capture")
        return 0
    if arguments[:1] == ["--background"]:
        from ccarchive.hooks import background

        background.run(*arguments[1:])
        return 0
    received = _read_input()
    if _is_ordinary_subagents_stop(received):
        return 0
    from ccarchive.hooks import dispatch

    return dispatch.run(received, *arguments[:2])


def _read_input() -> bytes:
    """Returns as soon as the JSON is whole: Claude Code may leave the stream open."""
    received = bytearray()
    done = _thread.allocate_lock()
    done.acquire()

    def pump() -> None:
        try:
            while not _is_complete(received):
                chunk = os.read(0, 1 << 20)
                if not chunk:
                    break
                received.extend(chunk)
        except OSError:
            pass
        finally:
            done.release()

    _thread.start_new_thread(pump, ())
    done.acquire(timeout=_PATIENCE)
    return bytes(received)


def _is_complete(received: bytearray) -> bool:
    if not received.rstrip().endswith(b"}"):
        return False
    if _is_ordinary_subagents_stop(bytes(received)):
        return True
    from ccarchive.claude import payload

    return payload.parse(bytes(received)) is not None


def _is_ordinary_subagents_stop(received: bytes) -> bool:
    """Older versions of Claude Code ignore this hook's matcher, and run it for every subagent.

    Quotation marks inside a JSON string are escaped, so no text can pass for these fields.
    """
    fields = received.replace(b'": "', b'":"')
    return b'"hook_event_name":"SubagentStop"' in fields and b'"agent_type":""' not in fields


if __name__ == "__main__":
    main()
