"""exiting_python.py LIBNCCL ssl|no-ssl COUNT: exits while a thread starts real NCCL, COUNT times."""

import ctypes
import importlib
import os
import random
import signal
import sys
import threading
import time

OWN_STATUS = 7


def run_host(nccl: ctypes.CDLL, delay: float) -> None:
    signal.alarm(10)
    if sys.argv[2] == "ssl":
        ssl = importlib.import_module("ssl")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    ctypes.CDLL(os.environ["NCCL_ENV_PLUGIN"])
    unique_id = ctypes.create_string_buffer(128)
    threading.Thread(
        target=nccl.ncclGetUniqueId, args=(unique_id,), daemon=True
    ).start()
    time.sleep(delay)
    sys.exit(OWN_STATUS)


def main() -> None:
    nccl = ctypes.CDLL(sys.argv[1])
    random.seed(1)
    for _ in range(int(sys.argv[3])):
        delay = random.uniform(0, 0.025)
        child = os.fork()
        if child == 0:
            run_host(nccl, delay)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != OWN_STATUS:
            sys.exit(f"after {delay:.4f} s the host ended with {status}")


main()
