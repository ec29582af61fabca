"""python_host.py PLUGIN: loads the plugin behind this Python's libcurl, OpenSSL and libstdc++."""

import ctypes
import http.client
import importlib
import os
import sys
import urllib.parse
from pathlib import Path

# Global symbols are the hardest case: they come first in every look-up that the plugin makes.
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
ssl = importlib.import_module("ssl")
pycurl = importlib.import_module("pycurl")
ctypes.CDLL(f"{sys.prefix}/lib/libstdc++.so.6", os.RTLD_GLOBAL)


class PluginV1(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        (
            "init",
            ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_uint8] * 3, ctypes.c_char_p),
        ),
        ("finalize", ctypes.CFUNCTYPE(ctypes.c_int)),
        ("get_env", ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p)),
    )


def use_own_tls(when: str) -> None:
    address, ca_file = os.environ["VAULT_ADDR"], os.environ["VAULT_CACERT"]
    connection = http.client.HTTPSConnection(
        urllib.parse.urlsplit(address).netloc,
        context=ssl.create_default_context(cafile=ca_file),
    )
    connection.request("GET", "/v1/sys/health")
    curl = pycurl.Curl()
    curl.setopt(pycurl.URL, f"{address}/v1/sys/health")
    curl.setopt(pycurl.CAINFO, ca_file)
    curl.perform_rb()
    print(when, connection.getresponse().status, curl.getinfo(pycurl.RESPONSE_CODE))


def main() -> None:
    print(os.confstr("CS_GNU_LIBC_VERSION"))
    mapped = Path("/proc/self/maps").read_text()
    for library in ("libcurl", "libssl", "libcrypto", "libstdc++"):
        if f"{Path(sys.prefix).resolve()}/lib/{library}.so" not in mapped:
            sys.exit(f"this Python's own {library} is not loaded")

    use_own_tls("before")
    plugin = PluginV1.in_dll(ctypes.CDLL(sys.argv[1]), "ncclEnvPlugin_v1")
    print("init", plugin.init(2, 28, 9, b""), plugin.get_env(b"NCCL_COMM_ID"))
    use_own_tls("after")
    plugin.finalize()
    use_own_tls("finalized")


main()
