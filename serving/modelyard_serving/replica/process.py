"""The entry point of a replica. It listens only once the bundle has reproduced its reference rows."""

import gc

import uvloop

from modelyard.bundle import Bundle, BundleError
from modelyard.bundle.opening import opened
from modelyard.workspace import Workspace
from modelyard_serving.replica.answers import Answerer
from modelyard_serving.replica.protocol import BUNDLE_FILE, IDENTITY_FILE, Identity
from modelyard_serving.replica.server import serve


def main() -> None:
    workspace = Workspace.from_environment()
    identity = Identity.model_validate_json((workspace.inputs / IDENTITY_FILE).read_bytes())
    print(f"Loading {identity.model} version {identity.version}.")
    try:
        with opened(workspace.inputs / BUNDLE_FILE) as model:
            if isinstance(model, Bundle):
                model.warm_up()
                print(f"It runs on the {model.device.upper()}.")
            model.verify()
            print("It reproduces its reference rows, and is ready.")
            answerer = Answerer(model, identity)
            # A full collection would otherwise walk every module and the whole model while requests wait.
            gc.freeze()
            gc.set_threshold(10_000)
            uvloop.run(serve(answerer, workspace.serve_socket))
    except BundleError as error:
        workspace.fail(str(error))
    print("It has answered every request that it took, and stops.")
