"""From requests' bodies to their replies. A batch runs as one, and a request that spoils it fails alone."""

import traceback
from collections.abc import Sequence
from itertools import accumulate

from polars.exceptions import PanicException

from modelyard.bundle.code.child import CodeError, Interrupted
from modelyard.bundle.opening import Servable
from modelyard.bundle.tensors import Arrays
from modelyard.tables import TableError
from modelyard_serving.protocols import jsons, openapi, plain, tensorflow, v2, v2_rest
from modelyard_serving.protocols.columns import sent_image
from modelyard_serving.protocols.errors import BadInput, TooLarge
from modelyard_serving.protocols.intake import Question
from modelyard_serving.protocols.served import Served
from modelyard_serving.replica.frames import Call
from modelyard_serving.replica.protocol import Identity
from modelyard_serving.replica.stats import Observer

# The status, the length of the JSON in front of binary tensors (else 0), and the body.
Reply = tuple[int, int, bytes]

# A panic in Polars is no Exception.
FAULTS = (Exception, PanicException)

_LARGE_PIXELS = 4_000_000
_PLAIN = frozenset([Call.ROWS, Call.FILE, Call.IMAGE])
PREDICTIONS = _PLAIN | {Call.V2_INFER, Call.GRPC_INFER, Call.TF_PREDICT}


class Answerer:
    """It is safe to call from several threads."""

    def __init__(self, bundle: Servable, identity: Identity) -> None:
        self._bundle, self._observer = bundle, Observer(bundle)
        self._served = Served(bundle.manifest, identity.endpoint or identity.model, identity.model, identity.version)
        self._image_columns = [place for place, field in enumerate(bundle.manifest.inputs) if field.type == "image"]
        self.takes_images = bool(self._image_columns)
        self.may_stall = bundle.manifest.code is not None

    def answer(self, call: int, json_length: int, body: bytes) -> Reply:
        """One request of any kind, by itself."""
        try:
            if call not in PREDICTIONS:
                return self._describe(call)
            question = self.read(call, json_length, body)
        except FAULTS as error:
            return failure(call, error)
        return self.run([call], [question])[0]

    def read(self, call: int, json_length: int, body: bytes) -> Question:
        """For one of the `PREDICTIONS`. `failure` makes a reply of what it raises."""
        served = self._served
        if call == Call.V2_INFER:
            question = v2_rest.read_infer(served, body, json_length)
        elif call == Call.GRPC_INFER:
            # Protobuf is slow to import, and most replicas never need it.
            from modelyard_serving.protocols import v2_grpc

            question = v2_grpc.read_infer(served, body)
        else:
            question = _READERS[call](served, body)
        served.check_size(question[0])
        return question

    def has_large_images(self, question: Question) -> bool:
        """A file of a few kilobytes can take seconds to decode. Not for a question read from a table's file."""
        from modelyard.media import cells

        columns = question[0].values
        files = (sent_image(value) for place in self._image_columns for value in columns[place])
        return any(total > _LARGE_PIXELS for total in accumulate(map(cells.pixel_count, files)))

    def run(self, calls: Sequence[int], questions: Sequence[Question]) -> list[Reply]:
        """Several questions must all be such as join. If they fail together, each half is tried by itself."""
        parts = [inputs for inputs, _ in questions]
        rows = sum([part.rows for part in parts])
        try:
            inputs = self._served.intake.join(parts)
            outputs = self._bundle.infer(inputs)
            if len(parts) > 1 and any(array.shape[:1] != (rows,) for array in outputs.values()):
                raise ValueError("The outputs cannot be parted by rows.")
            self._served.check_outputs(outputs)
            self._observer.observe(inputs, outputs, rows)
        except FAULTS as error:
            if len(parts) == 1:
                return [failure(calls[0], error)]
            if isinstance(error, Interrupted):
                # By halves, the others would wait out a hang, and then a load, once for each halving.
                return [self.run([call], [question])[0] for call, question in zip(calls, questions, strict=True)]
        else:
            return _written(calls, questions, outputs)
        half = len(parts) // 2
        return self.run(calls[:half], questions[:half]) + self.run(calls[half:], questions[half:])

    def _describe(self, call: int) -> Reply:
        served = self._served
        match call:
            case Call.STATS:
                body = self._observer.take().model_dump_json().encode()
            case Call.OPENAPI:
                body = jsons.write(openapi.describe(served.manifest, served.endpoint, served.version))
            case Call.V2_METADATA | Call.V2_CONFIG:
                body = jsons.write(v2.metadata(served) if call == Call.V2_METADATA else v2.config(served))
            case Call.GRPC_METADATA | Call.GRPC_CONFIG:
                from modelyard_serving.protocols import v2_grpc

                body = v2_grpc.metadata(served) if call == Call.GRPC_METADATA else v2_grpc.config(served)
            case Call.TF_METADATA:
                body = tensorflow.metadata(served)
            case _:
                return 501, 0, b"This replica's release does not know that call. Update its node."
        return 200, 0, body


_READERS = {
    Call.ROWS.value: plain.read_rows,
    Call.FILE.value: plain.read_file,
    Call.IMAGE.value: plain.read_image,
    Call.TF_PREDICT.value: tensorflow.read_predict,
}


def _written(calls: Sequence[int], questions: Sequence[Question], outputs: Arrays) -> list[Reply]:
    replies: list[Reply] = []
    end, shared = 0, len(questions) > 1
    for call, (inputs, write) in zip(calls, questions, strict=True):
        start, end = end, end + inputs.rows
        try:
            json_length, body = write(
                {name: array[start:end] for name, array in outputs.items()} if shared else outputs
            )
            replies.append((200, json_length, body))
        except FAULTS as error:
            replies.append(failure(call, error))
    return replies


def failure(call: int, error: BaseException) -> Reply:
    if isinstance(error, TooLarge):
        status, message = 413, str(error)
    elif isinstance(error, BadInput | TableError):
        status, message = 422 if call in _PLAIN else 400, str(error)
    else:
        # One request must not take the replica, and everyone else's requests, down with it.
        if isinstance(error, CodeError):
            print(f"A request failed. {error}", flush=True)
        else:
            traceback.print_exception(error)
        status, message = 500, f"The model failed on this request: {str(error) or type(error).__name__}"
    return status, 0, message.encode(errors="replace")
