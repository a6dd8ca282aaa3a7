"""Keeps sampled requests and their replies until the next report."""

from datetime import UTC, datetime
from typing import Literal

from modelyard_serving.gateway.reports import MAX_CAPTURED_BYTES, CapturedCall
from modelyard_serving.gateway.served import Served
from modelyard_serving.replica.frames import Call

MOST_IN_A_REPORT = 20

_PROTOCOLS: dict[Call, Literal["v2", "grpc", "tensorflow"]] = {
    Call.V2_INFER: "v2",
    Call.GRPC_INFER: "grpc",
    Call.TF_PREDICT: "tensorflow",
}


def keep(served: Served, call: Call, request: bytes, version: int, status: int, reply: bytes, seconds: float) -> None:
    if len(served.captures) < MOST_IN_A_REPORT:
        served.captures.append(
            CapturedCall(
                endpoint_id=served.route.id,
                version=version,
                at=datetime.now(UTC),
                protocol=_PROTOCOLS.get(call, "plain"),
                status=status,
                seconds=seconds,
                request=request[:MAX_CAPTURED_BYTES],
                request_size=len(request),
                reply=reply[:MAX_CAPTURED_BYTES],
                reply_size=len(reply),
            )
        )
