import socket
import time


def eventually(check, *, timeout=90, what=None):
    """Gives the first true result of `check`. Asking slows what is awaited, so a long wait asks less often."""
    started = time.monotonic()
    while not (result := check()):
        waited = time.monotonic() - started
        assert waited < timeout, f"Gave up waiting for {what or check}."
        time.sleep(min(max(waited / 15, 0.05), 0.25))
    return result


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports
