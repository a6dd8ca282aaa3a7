"""The process of a Python script node. It confines itself before any thread starts or any of the user's code is read.

Its arguments are its folder, `confined` or `free`, and the names of its inputs. It trusts nothing, and is not trusted.
"""

import linecache
import random
import sys
import traceback
from pathlib import Path
from types import ModuleType

from modelyard.sandbox import landlock, view

CODE, RESULT, FAILURE = "script.py", "result.parquet", "failure.txt"

_READABLE = ("/proc", "/sys", "/dev/urandom", "/dev/random", "/dev/zero", "/etc/passwd", "/etc/group")
_WRITABLE = ("/dev/null", "/dev/shm")


class _Misuse(Exception):
    pass


def main() -> None:
    name, mode, *inputs = sys.argv[1:]
    folder = Path(name)
    if mode == "confined":
        software = [path for path, shown in view.of_this_python(secret=[]).mounts if shown]
        landlock.confine([*software, *map(Path, _READABLE)], [folder, *map(Path, _WRITABLE)])
    try:
        _run(folder, inputs)
    except BaseException as error:
        (folder / FAILURE).write_text(_describe(error), encoding="utf-8", errors="backslashreplace")
        raise SystemExit(1) from None


def _run(folder: Path, inputs: list[str]) -> None:
    import numpy as np
    import polars as pl

    random.seed(0)
    np.random.seed(0)
    pl.set_random_seed(0)
    code = (folder / CODE).read_text("utf-8")
    linecache.cache[CODE] = (len(code), None, code.splitlines(keepends=True), CODE)
    module = sys.modules["script"] = ModuleType("script")
    exec(compile(code, CODE, "exec", dont_inherit=True), vars(module))
    result = module.main(*(pl.read_parquet(folder / f"{name}.parquet", glob=False) for name in inputs))
    if not isinstance(result, pl.DataFrame | pl.LazyFrame):
        given = "nothing" if result is None else f"a {type(result).__name__}"
        raise _Misuse(f"main must return a Polars DataFrame or LazyFrame, but it returned {given}.")
    frame = result.lazy().collect()
    if objects := [name for name, dtype in frame.schema.items() if dtype == pl.Object]:
        raise _Misuse(f'The column "{objects[0]}" holds Python objects. Give numbers, text, truth values or dates.')
    frame.write_parquet(folder / RESULT, compression="lz4")


def _describe(error: BaseException) -> str:
    if isinstance(error, _Misuse):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == CODE]
    said = "".join(traceback.format_exception_only(error)).strip()
    print("Traceback (most recent call last):", *"".join(traceback.format_list(frames)).splitlines(), said, sep="\n")
    said = said.partition("\n\n")[0]
    if isinstance(error, PermissionError):
        said += ". A script can use only the files in its own working folder, and has no network."
    return f"Line {frames[-1].lineno} ({(frames[-1].line or '')[:80]}): {said}" if frames else said


if __name__ == "__main__":
    main()
