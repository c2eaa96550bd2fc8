"""Runs the demo page in headless Chromium: check.py FOLDER TEEM. Screenshots go to the folder."""

import functools
import http.server
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

SOFTWARE_WEBGPU = [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
]
COUNTS = {"life": 4096, "wave": 4096, "boids": 1000, "hit": 500, "particles": 3000, "barrage": 200, "fluid": 500}
STEPS = 10
# Of the picture, without the panel, the caption or the notice.
STAGE = (300, 110, 700, 390)


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def check(holds: bool, failure: str) -> None:
    if not holds:
        sys.exit(failure)


def check_model(browser: Browser, address: str, model: str, folder: Path) -> None:
    page = browser.new_page(viewport={"width": 700, "height": 460})
    page.set_default_timeout(180_000)
    complaints: list[str] = []
    page.on("console", lambda said: complaints.append(said.text) if said.type in ("error", "warning") else None)
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.goto(f"{address}/?model={model}&count={COUNTS[model]}")
    page.wait_for_function("document.querySelector('#message').textContent != 'Loading…'")
    check(not page.inner_text("#message"), f"{model}: {page.inner_text('#message')} {complaints}")
    page.wait_for_function(
        f"(({{steps, error}}) => steps >= {STEPS} || error)(document.querySelector('canvas').dataset)"
    )
    page.keyboard.press("Space")
    page.screenshot(path=folder / f"{model}.png")
    error = page.get_attribute("canvas", "data-error")
    check(not error and not complaints, f"{model}: {error} {complaints}")
    bright = sum(Image.open(folder / f"{model}.png").crop(STAGE).convert("L").histogram()[40:])
    check(bright > 300, f"{model}: the canvas is blank")
    if model == "boids":
        with page.expect_download() as download:
            page.keyboard.press("p")
        picture = Image.open(download.value.path())
        check(picture.format == "PNG" and sum(picture.convert("L").histogram()[40:]) > 300, "the download is blank")
    print(f"ok  {model}: stepped, with {bright} bright pixels")
    page.close()


def check_hash(browser: Browser, address: str, teem: str) -> None:
    command = [teem, "run", "life", "--size", "333x200", "--steps", "101", "--json"]
    native = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["hash"]
    page = browser.new_page()
    page.goto(f"{address}/?model=none")
    page.get_by_text('unknown model "none"').wait_for()
    found = page.evaluate("import('./teem_page.js').then(teem => teem.life_hash(333, 200, 101))")
    check(found == native, f"Life's hash is {found} in the browser and {native} natively")
    print(f"ok  Life's hash is {found} in both")


def check_without_webgpu(browser: Browser, address: str) -> None:
    page = browser.new_page()
    page.add_init_script("delete Navigator.prototype.gpu")
    page.goto(address)
    page.get_by_text("This page needs WebGPU").wait_for()
    print("ok  a browser without WebGPU is told so")


def main() -> None:
    folder, teem = Path(sys.argv[1]), sys.argv[2]
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=SOFTWARE_WEBGPU)
        check_without_webgpu(browser, address)
        check_hash(browser, address, teem)
        for model in COUNTS:
            check_model(browser, address, model, folder)


if __name__ == "__main__":
    main()
