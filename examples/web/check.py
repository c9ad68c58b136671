#!/usr/bin/env python3
"""Builds the web game, plays it in headless Chromium, and compares its report with expected.txt."""

import argparse
import difflib
import functools
import http.server
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CARGO_TARGET_DIR", HERE / "target")).resolve() / "web"
TARGET = "wasm32-unknown-unknown"
# conda-forge has no standard library of Rust 1.95 for this target.
CONDA_RUST = "1.96.0"
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
PATIENCE_SECONDS = 180


def has_target():
    ask = ["rustc", "--print", "target-libdir", "--target", TARGET]
    return Path(subprocess.check_output(ask, cwd=HERE, text=True).strip()).is_dir()


def install_target():
    if has_target():
        return
    toolchain = BUILD / f"rust-{CONDA_RUST}"
    if not (toolchain / "lib/rustlib" / TARGET).is_dir():
        if not shutil.which("micromamba"):
            sys.exit(f"error: Rust lacks the target. Run `rustup target add {TARGET}`")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", toolchain]
        packages = [f"rust={CONDA_RUST}", f"rust-std-{TARGET}={CONDA_RUST}"]
        subprocess.run([*create, "--override-channels", "-c", "conda-forge", *packages], check=True)
    os.environ["PATH"] = f"{toolchain / 'bin'}{os.pathsep}{os.environ['PATH']}"


def build_site():
    cargo = [os.environ.get("CARGO", "cargo"), "build", "--target-dir", BUILD]
    subprocess.run([*cargo, "--package", "web", "--target", TARGET], cwd=HERE, check=True)
    subprocess.run([*cargo, "--package", "bindgen"], cwd=HERE, check=True)
    site = BUILD / "site"
    shutil.rmtree(site, ignore_errors=True)
    shutil.copytree(HERE / "assets", site / "assets")
    shutil.copy(HERE / "index.html", site)
    subprocess.run([BUILD / "debug/bindgen", BUILD / TARGET / "debug/web.wasm", site], check=True)
    return site


class Handler(http.server.SimpleHTTPRequestHandler):
    """Serves the site, and takes the report that the page posts when the game has ended."""

    reports = queue.Queue()

    def do_POST(self):
        report = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.send_response(204)
        self.end_headers()
        self.reports.put(report)

    def log_message(self, *_):
        pass


def play(browser, url):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [
            "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
            "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--enable-logging=stderr", f"--user-data-dir={profile}",
        ]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium does not start as root without it.
        log = Path(profile, "log")
        with log.open("w") as output:
            process = subprocess.Popen(
                [browser, *flags, url], stdout=output, stderr=output, start_new_session=True
            )
        try:
            return Handler.reports.get(timeout=PATIENCE_SECONDS)
        except queue.Empty:
            sys.exit(f"{log.read_text()}\nerror: no report after {PATIENCE_SECONDS} seconds")
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", action="store_true", help="serve the game for your own browser")
    options = parser.parse_args()
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not browser and not options.serve:
        sys.exit(f"error: none of {', '.join(BROWSERS)} is on PATH")

    install_target()
    handler = functools.partial(Handler, directory=build_site())
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    url = f"http://127.0.0.1:{server.server_port}/"
    if options.serve:
        print(f"Open {url}", flush=True)
        return server.serve_forever()

    threading.Thread(target=server.serve_forever, daemon=True).start()
    found = play(browser, url).splitlines()
    expected = (HERE / "expected.txt").read_text().splitlines()
    if found != expected:
        difference = difflib.unified_diff(expected, found, "expected.txt", "browser", lineterm="")
        sys.exit("\n".join(difference))
    print(*found, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error}")
