"""One table of small programs, a file for each subject. Together they use every primitive and every function."""

import importlib
import pkgutil

_SUBJECTS = sorted(module.name for module in pkgutil.iter_modules(__path__) if module.name != "table")

CASES = [
    case._replace(name=f"{subject}: {case.name}")
    for subject in _SUBJECTS
    for case in importlib.import_module(f"{__name__}.{subject}").CASES
]
