"""The CPU back end: renders a plan as LLVM IR with explicit vectors, and runs it as one native call."""
