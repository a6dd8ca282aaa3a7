"""Which lines may be requirements. They name only packages, so that the admin alone decides where code is from."""

import re
from collections.abc import Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement

from modelyard.core.errors import Invalid
from modelyard.environments import own_packages

MOST_LINES = 1000
_LONGEST_LINE = 500
_COMMENT = re.compile(r"(^|\s)#.*")
_OPTION = re.compile(r"(?:^|\s)(--[a-z][a-z-]*|-[a-z])")
# These are valid names too, which an installer would take for files.
_ARCHIVE = re.compile(r"\.(whl|zip|egg|tar|tgz|tbz|txz|tlz|tar\.\w+)$", re.IGNORECASE)
_FROM_THE_ADMIN = "Packages come from the index or the wheel folder that the site's admin has set."
_REMEDIES = {
    **dict.fromkeys(("-r", "--requirement", "-c", "--constraint"), "Copy that file's lines here."),
    **dict.fromkeys(("-e", "--editable"), "Submit your own code with the job."),
    **dict.fromkeys(("-i", "--index-url", "--extra-index-url", "-f", "--find-links"), _FROM_THE_ADMIN),
    "--hash": "Export the file without hashes.",
}


def parse(lines: Iterable[str]) -> list[str]:
    """The requirements in the lines of a requirements.txt, in their usual spelling, without comments or repeats."""
    found: dict[str, None] = {}
    for number, line in _statements([lines] if isinstance(lines, str) else lines):
        try:
            found[_checked(line)] = None
        except ValueError as error:
            raise Invalid(f"Line {number} of the requirements {error}") from None
        if len(found) > MOST_LINES:
            raise Invalid(f"An environment can have at most {MOST_LINES:,} requirements.")
    return list(found)


def _statements(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each with the number of the line on which it starts, since a backslash joins it to the next."""
    text = "\n".join(line.rstrip("\r\n") for line in lines).removeprefix("\ufeff")
    start, pieces = 1, []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        line = _COMMENT.sub("", line).rstrip()
        pieces.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if statement := "".join(pieces).strip():
                yield start, statement
            start, pieces = number + 1, []


def _checked(line: str) -> str:
    """An address may hold a password, so a line with one is not quoted."""
    if option := _OPTION.search(line):
        remedy = _REMEDIES.get(option[1], "List only packages, such as numpy>=2.")
        raise ValueError(f"has the option {option[1]}, and options are not allowed. {remedy}")
    if "://" in line or "@" in line:
        raise ValueError(f"has an address. {_FROM_THE_ADMIN}")
    if len(line) > _LONGEST_LINE:
        raise ValueError(f"is longer than {_LONGEST_LINE} characters.")
    if odd := re.search(r"[^ -~\t]", line):
        raise ValueError(f"has the character U+{ord(odd[0]):04X}, which no requirement can hold.")
    name = re.split(r"[\s\[<>=!;]", line)[0]
    if line.startswith((".", "~")) or "/" in name or "\\" in name or _ARCHIVE.search(name):
        raise ValueError(f'is a path: "{line}". {_FROM_THE_ADMIN}')
    try:
        requirement = Requirement(line)
    except InvalidRequirement:
        raise ValueError(
            f'is not understood: "{line}". Write it like numpy, numpy==2.3.1 or jax[cuda12]>=0.6.'
        ) from None
    own_packages.check(requirement)
    return str(requirement)
