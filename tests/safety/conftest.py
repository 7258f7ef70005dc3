import http.server
import threading
import zipfile
from base64 import b64encode
from functools import partial
from types import SimpleNamespace

import pytest

from tests.papers.test_commands import node as node
from tests.regression.conftest import command as command
from tests.regression.conftest import linux as linux
from tests.regression.conftest import simulator as simulator

SECRET = "s3cr3t"


def state(folder):
    """Every file and folder in it, with each file's content."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def leaks(*folders):
    """The files that hold the secret, also within archives."""
    found = []
    for file in (file for folder in folders for file in folder.rglob("*") if file.is_file()):
        contents = {"": file.read_bytes()}
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as packed:
                contents = {name: packed.read(name) for name in packed.namelist()}
        found += [f"{file} {name}" for name, content in contents.items() if SECRET.encode() in content]
    return found


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the folder `served` on loopback, to those who log in."""
    (folder := tmp_path / "served").mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == "Basic " + b64encode(f"me:{SECRET}@!".encode()).decode():
                return super().do_GET()
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
            return self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as listening:
        threading.Thread(target=listening.serve_forever, args=[0.01]).start()
        address = f"127.0.0.1:{listening.server_port}"
        yield SimpleNamespace(
            folder=folder, url=f"http://me:{SECRET}%40!@{address}", public=f"http://{address}"
        )
        listening.shutdown()
