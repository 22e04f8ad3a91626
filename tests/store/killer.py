"""Reads jobs from stdin, runs each as a sia command in a child, and kills the child inside its write.

A kill at a random time would nearly always land in start-up. So a child counts its steps (calls that reach
the disk or the database) from the moment that it holds the lock, and is killed at the chosen one. With a
delay the parent kills it that much later, which can land inside a system call or inside SQLite.
"""

import json
import os
import signal
import sys
import time

import filelock  # noqa: F401 - imported once here, and not by every child

from sia.base import validation
from sia.cli import app  # noqa: F401
from sia.cli.entry import main
from sia.store.records import Transaction

STEPS = {
    "open",
    "write",
    "flush",
    "fsync",
    "replace",
    "mkdir",
    "sendfile",
    "execute",
    "executemany",
    "__exit__",
}


def work(job, pipe):
    taken, is_locked = 0, False

    def watch(frame, event, called):
        nonlocal taken, is_locked
        is_locked = is_locked or (event == "return" and frame.f_code.co_qualname == "Lock.__enter__")
        if is_locked and event in ("c_call", "c_return") and called.__name__ in STEPS:
            taken += 1
            if taken == job["step"] and job["delay"]:
                os.write(pipe, b"!")
            elif taken == job["step"]:
                os.kill(os.getpid(), signal.SIGKILL)

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.setprofile(watch)
    code = main(job["arguments"])
    sys.setprofile(None)
    os.write(pipe, b"%d" % taken)
    return code


validation.adapter(Transaction)
for line in sys.stdin:
    job = json.loads(line)
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        os._exit(work(job, writing))
    os.close(writing)
    said = os.read(reading, 20)
    if said.startswith(b"!"):
        time.sleep(job["delay"])
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.close(reading)
    print(json.dumps([code, int(said) if said.isdigit() else None]), flush=True)
