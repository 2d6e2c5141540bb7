"""Start a page of ours on loopback, and open it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@contextmanager
def served(*arguments, cwd):
    """Yields the address. The process is killed at the end, with no chance to tidy up."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(cwd / ".gradio")}
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], cwd=cwd, env=environment, stdout=log, stderr=log
        )
        try:
            for _ in range(900):
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)) or process.poll() is not None:
                        break
                time.sleep(0.2)
            assert process.poll() is None, (log.seek(0), log.read())
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()


@contextmanager
def running(app, port=0):
    """Serve a FastAPI app from a thread, which is far quicker than `served`. Yields the address."""
    listener = socket.create_server(("127.0.0.1", port))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()
        listener.close()


@contextmanager
def chromium():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("needs chromium on PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


def visit(browser, url, **options):
    """A new visitor, who can reach nothing but the page."""
    page = browser.new_context(**options).new_page()
    page.set_default_timeout(60_000)
    page.route(lambda address: not address.startswith(url), lambda route: route.abort())
    page.goto(url)
    return page


def expect_in_view(*locators):
    for locator in locators:
        expect(locator).to_be_in_viewport(ratio=0.95)
