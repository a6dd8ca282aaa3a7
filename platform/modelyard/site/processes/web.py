import os

from modelyard.asgi_server import serve


def main() -> None:
    serve("modelyard.site.asgi:application", os.environ["MODELYARD_HOST"], int(os.environ["MODELYARD_WEB_PORT"]))
