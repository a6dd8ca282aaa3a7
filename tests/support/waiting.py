import socket
import time


def eventually(check, *, timeout=90, what=None):
    """Gives the first true result of `check`."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what or check}."
        time.sleep(0.05)
    return result


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports
