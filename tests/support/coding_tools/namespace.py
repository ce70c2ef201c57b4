"""Run a command in a network namespace that has only loopback, and one server on it.

The port is bound inside the namespace, and its socket is handed out to the test's process,
which serves it. So the command reaches the scripted model and nothing else.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from functools import cache

PORT = 8471
_UNSHARE = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]
_SET_INTERFACE_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41


@cache
def obstacle():
    """Why this machine cannot cut a command off from the network; empty if it can."""
    try:
        tried = subprocess.run([*_UNSHARE, "true"], capture_output=True, text=True)
    except FileNotFoundError:
        return "there is no `unshare`"
    return f"`unshare` is refused: {tried.stderr.strip()}" if tried.returncode else ""


@contextmanager
def cut_off(command, serve, **options):
    """Yield the command's process. `serve(connection, address)` gets each connection to PORT."""
    ours, theirs = socket.socketpair()
    enter = [*_UNSHARE, sys.executable, "-I", "-S", __file__, str(theirs.fileno())]
    with ours, subprocess.Popen([*enter, *command], pass_fds=[theirs.fileno()], **options) as child:
        theirs.close()
        _, [descriptor], _, _ = socket.recv_fds(ours, 1, 1)
        with socket.socket(fileno=descriptor) as listener:
            threading.Thread(target=_accept, args=(listener, serve), daemon=True).start()
            try:
                yield child
            finally:
                child.kill()
                listener.shutdown(socket.SHUT_RDWR)


def _accept(listener, serve):
    with suppress(OSError):
        while True:
            serve(*listener.accept())


def _enter(channel, command):
    with socket.socket(fileno=channel) as outside, socket.socket() as listener:
        fcntl.ioctl(listener, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
        listener.bind(("127.0.0.1", PORT))
        listener.listen()
        socket.send_fds(outside, [b"."], [listener.fileno()])
    os.execv(command[0], command)


if __name__ == "__main__":
    _enter(int(sys.argv[1]), sys.argv[2:])
