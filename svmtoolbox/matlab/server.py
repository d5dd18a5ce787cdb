"""Octave's child process: it answers requests on its standard input and output.

Each frame is a length, then that many doubles. While a call runs, an empty frame goes out ten
times a second, so that Octave wakes up to notice an interrupt.
"""

import os
import signal
import sys
import threading
import time
from typing import BinaryIO

import numpy as np

from ..conventions.types import Array
from .calls import respond

PIECE = 2**22  # bytes; memory grows with what arrives, not with what a length claims


def read_frame(stream: BinaryIO) -> Array | None:
    """The next frame, or None if the stream has ended or has lost its framing."""
    header = stream.read(8)
    length = np.frombuffer(header)[0] if len(header) == 8 else np.nan
    if not (0 <= length < 2**40 and length % 1 == 0):
        return None
    body, size = bytearray(), 8 * int(length)
    while len(body) < size:
        piece = stream.read(min(size - len(body), PIECE))
        if not piece:
            return None
        body += piece
    return np.frombuffer(body)


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Answer until the requests end, or the parent does."""
    parent, busy, lock = os.getppid(), threading.Event(), threading.Lock()

    def send(frame: Array) -> None:
        try:
            replies.write(np.float64(len(frame)).tobytes())
            replies.write(frame.data)
            replies.flush()
        except OSError:  # nobody is listening
            os._exit(0)

    def beat() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
            with lock:
                if busy.is_set():
                    send(np.empty(0))
        os._exit(0)

    threading.Thread(target=beat, daemon=True).start()
    while (request := read_frame(requests)) is not None:
        busy.set()
        reply = respond(request)
        with lock:
            busy.clear()
            send(reply)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is Octave's, which kills us if need be
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must stay out of the replies
    serve(sys.stdin.buffer, replies)
    os._exit(0)  # at once, so as not to outlive Octave
