"""One real server for all the tests, with a local stand-in for the OEIS."""

import json
import os
import signal
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

CATALAN_ENTRY = {
    "number": 108,
    "data": "1,1,2,5,14,42,132,429,1430,4862,16796,58786,208012,742900,2674440,9694845",
    "name": "Catalan numbers.",
    "offset": "0,3",
    "formula": [
        "a(n) = binomial(2*n,n)/(n+1).",
        "(n+1)*a(n) = (4*n-2)*a(n-1).",
        "a(n) = n^2 + 1.",
        "a(n) ~ 4^n/(sqrt(Pi)*n^(3/2)).",
        "See the references for more about these numbers.",
    ],
}


@pytest.fixture(scope="session")
def oeis_url(tmp_path_factory):
    directory = tmp_path_factory.mktemp("oeis")
    (directory / "A000108").write_text(json.dumps(CATALAN_ENTRY))
    handler = partial(SimpleHTTPRequestHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as oeis:
        threading.Thread(target=oeis.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{oeis.server_port}"
        oeis.shutdown()


@pytest.fixture(scope="session")
def client(oeis_url, tmp_path_factory):
    command = [sys.executable, "-m", "conjecture", "serve", "--port", "0", "--json"]
    cache_directory = str(tmp_path_factory.mktemp("cache"))
    environment = os.environ | {
        "CONJECTURE_OEIS_URL": oeis_url,
        "CONJECTURE_CACHE": cache_directory,
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url = json.loads(server.stdout.readline())["serving"]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http_client:
                yield http_client
        finally:
            server.send_signal(signal.SIGINT)
