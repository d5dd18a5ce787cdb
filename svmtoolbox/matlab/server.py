"""The child process, which answers requests that are MAT files in a private folder.

For a call with the stamp S, the script saves ``S.request``, and then creates an empty
``S.P.ready``, where P is the stamp of the reply that it read last. The child writes one byte there
as it begins, then the reply, and renames it ``S.reply``: a new file would cost a tenth of a small
call. It then removes the request and that last reply. Both sides poll, ever more rarely. `calls`
describes what the files hold. While a call lasts, the file ``beat`` keeps changing.
"""

import os
import shutil
import signal
import threading
import time
from contextlib import suppress
from typing import NoReturn

import psutil

from .calls import Session

SPIN = 1e-3  # seconds without sleeping, in which a loop makes its next call
SLEEP_SHARE, LONGEST_SLEEP = 1 / 20, 0.1  # of the idle time so far, which bounds the delay; seconds
BEAT = 0.15  # seconds between looks at the parent


class Server:
    def __init__(self, folder: str) -> None:
        self.folder, self.session, self.busy = os.path.join(folder, ""), Session(), True

    def next_request(self) -> list[str]:
        """Wait for a request. Return its stamp, and that of the reply before."""
        idle_since, self.busy = time.perf_counter(), False
        while True:
            for name in os.listdir(self.folder):
                if name.endswith(".ready"):
                    self.busy = True
                    return name.split(".")[:2]
            if (idle := time.perf_counter() - idle_since) > SPIN:
                time.sleep(min(idle * SLEEP_SHARE, LONGEST_SLEEP))

    def answer(self, stamp: str, previous: str) -> None:
        stem = self.folder + stamp
        ready = f"{stem}.{previous}.ready"
        with open(f"{stem}.request", "rb", buffering=0) as request, open(ready, "r+b") as reply:
            reply.write(b" ")
            reply.seek(0)  # which flushes
            reply.write(self.session.respond(request.read()))
        os.replace(ready, f"{stem}.reply")
        for path in f"{stem}.request", f"{self.folder}{previous}.reply":
            with suppress(OSError):
                os.remove(path)

    def watch(self, parent: psutil.Process) -> None:
        """End with the parent, even in the middle of a call."""
        with suppress(psutil.Error, OSError):
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                if self.busy:
                    with open(self.folder + "beat", "w") as beat:
                        beat.write(str(time.time()))
                time.sleep(BEAT)
        self.end()

    def end(self, *signalled: object) -> NoReturn:
        shutil.rmtree(self.folder, ignore_errors=True)
        os._exit(0)


def main(folder: str, parent: str) -> None:
    server = Server(folder)
    signal.signal(signal.SIGTERM, server.end)
    try:
        owner = psutil.Process(int(parent))
        threading.Thread(target=server.watch, args=(owner,), daemon=True).start()
        while True:
            with suppress(PermissionError):  # on Windows, a file that the script still has open
                server.answer(*server.next_request())
    except psutil.NoSuchProcess, FileNotFoundError:  # the parent or the folder has gone
        server.end()
