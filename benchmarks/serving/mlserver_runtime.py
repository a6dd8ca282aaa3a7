"""What MLServer loads, in its own environment. For one row, NumPy is quicker than any runtime that it ships."""

from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceRequest, InferenceResponse

from benchmarks.serving.network import forward


class Network(MLModel):
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        logits = forward(NumpyCodec.decode_input(payload.inputs[0]))
        return InferenceResponse(model_name=self.name, outputs=[NumpyCodec.encode_output("output", logits)])
