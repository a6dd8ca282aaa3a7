"""Running the code that an endpoint's page shows."""

import os
import subprocess
import sys

from playwright.sync_api import expect

# Each client's label, and something that only its snippet holds.
CLIENTS = {
    "curl": "curl '",
    "Python": '/predict"',
    "Triton HTTP": "tritonclient.http",
    "Triton gRPC": "tritonclient.grpc",
    "TF Serving": ':predict"',
}


def run_snippet(tab, client, folder, **variables):
    """What it prints."""
    section = tab.section("Call it")
    section.get_by_role("radiogroup").get_by_text(client, exact=True).click()
    expect(section.locator("pre")).to_contain_text(CLIENTS[client])
    command = ["sh" if client == "curl" else sys.executable, "-c", section.locator("pre").text_content()]
    environment = {"PATH": os.environ["PATH"], "PYTHONUTF8": "1", **variables}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
