import gc
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """Return the directory of external test data, or skip the test."""
    directory = os.environ.get("CONJECTURE_TEST_DATA")
    if not directory or not Path(directory).is_dir():
        pytest.skip("needs outside data: set CONJECTURE_TEST_DATA to its directory")
    return Path(directory).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Redirect the cache, so that no test touches the user's or the real OEIS."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONJECTURE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("CONJECTURE_OEIS_URL", "offline:")  # httpx refuses it without connecting
        yield


@pytest.fixture
def server():
    """A local HTTP server: fill `.pages` (path -> bytes), fetch from `.url`, read `.requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http_server.requests.append((self.path, self.headers["User-Agent"]))
            body = http_server.pages.get(self.path, b"<html>Not found</html>")
            self.send_response(200 if self.path in http_server.pages else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http_server:
        http_server.pages, http_server.requests = {}, []
        http_server.url = f"http://127.0.0.1:{http_server.server_port}"
        threading.Thread(target=http_server.serve_forever, args=(0.01,), daemon=True).start()
        yield http_server
        http_server.shutdown()


@pytest.fixture(scope="module", autouse=True)
def freeze_surviving_objects():
    """A collection that traverses an earlier module's libraries could outlast a short timeout."""
    gc.freeze()


def pytest_unconfigure():
    gc.unfreeze()  # otherwise Triton reports its frozen objects as leaks at exit
