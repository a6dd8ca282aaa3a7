"""The repositories and refs that users may name. Nothing that passes can be taken for an option, a path or a helper."""

import re
from urllib.parse import urlsplit

_LIKE_SSH = re.compile(
    r"(?:(?:git\+)?ssh://(?:[\w.-]+@)?([\w.-]+)(?::\d+)?/|git://([\w.-]+)/|[\w.-]+@([\w.-]+):/?)(\S+)"
)
_ADDRESS = re.compile(r"https?://([a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w.~%+/:@=,-]*)?", re.IGNORECASE)
# What `git check-ref-format` refuses, and the signs that would make an option or a refspec of it.
_NO_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|^[-+./]|[./]$|^@$")
_ENCODED_CONTROL = re.compile(r"%[01][0-9a-f]|%7f", re.IGNORECASE)


def checked_address(text: str, *, remedy: str = "put them in a secret") -> str:
    """`remedy` says where credentials belong."""
    address = text.strip()
    if ssh := _LIKE_SSH.fullmatch(address):
        host, path = next(filter(None, ssh.groups()[:3])), ssh[4]
        raise ValueError(f"repositories are fetched over HTTPS, so give its address as https://{host}/{path}")
    if re.match(r"https?://[^/]*@", address, re.IGNORECASE):
        raise ValueError(f"the address holds credentials, which everyone in the project would see; {remedy}")
    if not _ADDRESS.fullmatch(address) or _ENCODED_CONTROL.search(address):
        raise ValueError("it should be the address of a repository, such as https://git.example.com/team/trainer.git")
    parts = urlsplit(address)
    if parts.port == 0:
        raise ValueError("its port should be from 1 to 65535")
    return parts.geturl()


def checked_ref(text: str) -> str:
    if _NO_REF.search(ref := text.strip()):
        raise ValueError("it should be the name of a branch or a tag, or a commit's hash")
    return ref


def name_of(address: str) -> str:
    parts = urlsplit(address)
    return (parts.path.rstrip("/").removesuffix(".git").rstrip("/").rpartition("/")[2] or parts.netloc)[:100]
