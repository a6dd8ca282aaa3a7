"""The entry point of a replica. It listens only once the bundle has reproduced its reference rows."""

import asyncio
import contextlib
import json
from pathlib import Path

from modelyard.bundle import Bundle, BundleError
from modelyard.workspace import Workspace
from modelyard_serving.replica.answers import answer
from modelyard_serving.replica.frames import Call, Unpacker, pack
from modelyard_serving.replica.protocol import BUNDLE_FILE, IDENTITY_FILE, Identity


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
            unpacker = Unpacker()
            while data := await reader.read(2**18):
                for id, call, _, body in unpacker.feed(data):
                    status, reply = answer(bundle, identity, call, body) if call <= Call.FILE else (501, b"{}")
                    if status != 200:
                        reply = json.loads(reply).get("error", "").encode()
                    writer.write(pack(id, status, 0, reply))
                await writer.drain()

    await (await asyncio.start_unix_server(converse, path)).serve_forever()
