"""Where the time of compiled functions goes: each kernel with its bytes, its operations and the user's line."""

from keel.profiler._annotations import StepTraceAnnotation, TraceAnnotation, annotate_function
from keel.profiler._profile import KernelProfile, Profile
from keel.profiler._session import start_trace, stop_trace, trace

__all__ = [
    "KernelProfile", "Profile", "StepTraceAnnotation", "TraceAnnotation", "annotate_function", "start_trace",
    "stop_trace", "trace",
]  # fmt: skip
