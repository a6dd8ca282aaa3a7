"""The entry point of a replica. It listens only once the bundle has reproduced its reference rows."""

import asyncio
import contextlib
from pathlib import Path

from modelyard.bundle import Bundle, BundleError
from modelyard.workspace import Workspace
from modelyard_serving.replica.answers import answer
from modelyard_serving.replica.protocol import BUNDLE_FILE, IDENTITY_FILE, Frame, Identity


def main() -> None:
    workspace = Workspace.from_environment()
    identity = Identity.model_validate_json((workspace.inputs / IDENTITY_FILE).read_bytes())
    print(f"Loading {identity.model} version {identity.version}.")
    try:
        bundle = Bundle.load(workspace.inputs / BUNDLE_FILE)
        bundle.warm_up()
        bundle.verify()
    except BundleError as error:
        workspace.fail(str(error))
    print("It reproduces its reference rows, and is ready.")
    asyncio.run(_serve(bundle, identity, workspace.serve_socket))


async def _serve(bundle: Bundle, identity: Identity, path: Path) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.IncompleteReadError):
            while True:
                request = await Frame.read(reader)
                writer.write(Frame(request.id, *answer(bundle, identity, request.code, request.body)).to_bytes())
                await writer.drain()

    await (await asyncio.start_unix_server(converse, path)).serve_forever()
