"""JupyterLab, set up to stand behind the platform's proxy."""

import hmac
import itertools
import logging
import signal
import sys
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_path
from jupyter_core.utils import ensure_event_loop
from jupyter_server.auth import IdentityProvider, User
from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupyter_server.services.kernels.kernelmanager import ServerKernelManager
from jupyterlab.handlers.announcements import NeverCheckForUpdate
from jupyterlab.labapp import LabApp
from tornado.web import HTTPError, RequestHandler
from traitlets import Unicode, default
from traitlets.config import Config

from modelyard.workspace import Workspace
from modelyard_notebooks.inside import activity, contract
from modelyard_notebooks.inside.board import Board
from modelyard_notebooks.inside.layout import Layout
from modelyard_notebooks.inside.tending import Tender

_LAB = Path(__file__).with_name("lab")
_LARGEST_MESSAGE = 256 * 2**20
_kernel_numbers = itertools.count(1)


class ProxyIdentity(IdentityProvider):
    """Takes the proxy's header and nothing else. Jupyter's own `token` stays empty, since it puts that in its pages."""

    secret = Unicode(config=True)
    login_available = logout_available = False

    def get_user(self, handler: RequestHandler) -> User | None:
        given = handler.request.headers.get("Authorization", "")
        return User("owner") if hmac.compare_digest(given.encode(), f"token {self.secret}".encode()) else None

    def is_token_authenticated(self, handler: RequestHandler) -> bool:
        return handler.current_user is not None


class IpcKernel(ServerKernelManager):
    """Jupyter would name the sockets after the kernel's id, which can make their paths too long."""

    sockets = Unicode(config=True)

    @default("ip")
    def _ip_default(self) -> str:
        return f"{self.sockets}/k{next(_kernel_numbers)}"


class Files(AsyncLargeFileManager):
    async def delete_file(self, path: str) -> None:
        """Jupyter fails on a link to a folder."""
        file = Path(self.root_dir, path.strip("/"))
        if ".." in file.parts or not file.is_symlink():
            await super().delete_file(path)
        elif path.strip("/") == contract.SHARED_LINK:
            raise HTTPError(
                400, "This is the project's shared folder. You can delete what is in it, but not the folder."
            )
        else:
            file.unlink()


def serve(workspace: Workspace, layout: Layout, board: Board, token: str, *, shell: list[str], opens_in: str) -> None:
    settings = _settings(workspace, layout, token, shell)
    settings["ContentsManager"]["preferred_dir"] = opens_in
    # Or checking `preferred_dir` would make a second loop this thread's, and that one never runs.
    loop = ensure_event_loop()
    server = LabApp.initialize_server(argv=[], config=Config(settings))
    tender = Tender(board, server.kernel_manager, server.web_app.settings["terminal_manager"])
    server.web_app.add_handlers(".*", tender.routes())
    server.web_app.settings["page_config_data"] |= {"buildAvailable": False, "buildCheck": False}

    def on_answered(handler: RequestHandler) -> None:
        method, path, status = handler.request.method or "", handler.request.path, handler.get_status()
        if activity.is_use(method, path, status):
            tender.note_use()
        if status >= 500:
            server.log.warning("%s %s was answered with %d.", method, path, status)

    async def stop() -> None:
        print("JupyterLab is stopping.", flush=True)
        await tender.let_pages_save()
        server.stop()

    server.web_app.settings["log_function"] = on_answered
    loop.add_signal_handler(signal.SIGTERM, server.io_loop.add_callback, stop)
    # Tornado takes Jupyter's milliseconds for seconds, and says so at the first WebSocket.
    logging.getLogger("tornado.general").addFilter(lambda record: "websocket_ping_timeout" not in str(record.msg))
    print("JupyterLab is starting.", flush=True)
    server.start()


def _settings(workspace: Workspace, layout: Layout, token: str, shell: list[str]) -> dict[str, dict[str, Any]]:
    # The node's extensions come first, since they fit its JupyterLab. Then those of packages, such as widgets'.
    prefixes = (sys.prefix, layout.venv, layout.python.parent.parent)
    extensions = [str(Path(prefix, "share", "jupyter", "labextensions")) for prefix in prefixes]
    return {
        "ServerApp": {
            "sock": str(workspace.serve_socket),
            "root_dir": str(layout.home),
            "open_browser": False,
            "allow_root": True,
            # The proxy checks Host and Origin, and ends a notebook's stay.
            "allow_remote_access": True,
            "quit_button": False,
            "log_level": "WARN",
            "identity_provider_class": ProxyIdentity,
            "kernel_manager_class": activity.Kernels,
            "contents_manager_class": Files,
            "terminado_settings": {"shell_command": shell},
            "tornado_settings": {"websocket_max_message_size": _LARGEST_MESSAGE},
        },
        "ProxyIdentity": {"secret": token, "token": ""},
        "Kernels": {"kernel_manager_class": f"{__name__}.{IpcKernel.__name__}"},
        "IpcKernel": {"transport": "ipc", "sockets": str(workspace.sockets)},
        "TerminalsExtensionApp": {"terminal_manager_class": activity.Terminals},
        "ContentsManager": {"allow_hidden": True},
        # Nobody would find a trash folder, and it would count against the home.
        "FileContentsManager": {"delete_to_trash": False, "always_delete_dir": True},
        # Looking for language servers runs npm, where the node has it.
        "LanguageServerManager": {"autodetect": False},
        "JupyterLabGit": {"git_command_timeout": 600.0},
        "LabApp": {
            "open_browser": False,
            "log_level": "WARN",
            "news_url": None,
            "check_for_updates_class": NeverCheckForUpdate,
            "extension_manager": "readonly",
            "app_settings_dir": str(_LAB / "settings"),
            "labextensions_path": list(dict.fromkeys([str(_LAB), *extensions, *jupyter_path("labextensions")])),
        },
    }
