"""A network namespace that has only loopback, so that the client can reach nothing but the mock.

Run as a program inside the namespace, this hands a listening socket out to the test, and then
keeps the namespace alive until the test lets go.
"""

import os
import socket
import struct
import subprocess
import sys


class Namespace:
    def __init__(self):
        privileged = os.geteuid() == 0
        self._channel, theirs = socket.socketpair()
        with theirs:
            unshare = ["unshare", "--net", *([] if privileged else ["--map-root-user"])]
            self._holder = subprocess.Popen(
                [*unshare, sys.executable, "-I", __file__], stdin=theirs
            )
        descriptors = socket.recv_fds(self._channel, 1, 1)[1]
        assert descriptors, "cannot make a network namespace, and the client runs only in one"
        self.listener = socket.socket(fileno=descriptors[0])
        as_user = [] if privileged else ["--user", "--preserve-credentials"]
        self.enter = ["nsenter", f"--target={self._holder.pid}", "--net", *as_user]

    def close(self):
        self._channel.close()
        self._holder.wait()


def _hold():
    import fcntl

    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket(fileno=0) as channel:
        socket.send_fds(channel, [b"."], [listener.fileno()])
        channel.recv(1)


if __name__ == "__main__":
    _hold()
