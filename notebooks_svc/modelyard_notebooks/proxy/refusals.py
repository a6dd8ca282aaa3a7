"""Why the proxy answers for itself. What a person may meet in a tab has Chinese too."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reason:
    status: int
    title: str
    text: str
    chinese: tuple[str, str] | None = None
    leads_back: bool = False
    """The platform can mend it, with a new ticket or by starting the notebook."""


class Refused(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


NO_ENTRY = Reason(
    403,
    "Open this notebook from Modelyard",
    "The notebook has stopped, or this browser is not logged in to it. Only its owner can open it.",
    ("请从 Modelyard 打开此 Notebook", "Notebook 已停止，或此浏览器尚未登录它。只有所有者可以打开。"),
    leads_back=True,
)
SPENT_TICKET = Reason(
    403,
    "This link no longer works",
    "A link into a notebook works once, and only for a short time. Modelyard can give you a new one.",
    ("此链接已失效", "进入 Notebook 的链接只能使用一次，且很快过期。Modelyard 可以为你生成新的链接。"),
    leads_back=True,
)
OTHER_USER = Reason(
    403,
    "This link leads into someone else's notebook",
    "This browser is logged in to Modelyard as another user. If both accounts are yours, use a private window.",
    ("此链接通向他人的 Notebook", "此浏览器已以另一位用户的身份登录 Modelyard。如果两个账号都是你的，请使用无痕窗口。"),
)
UNREACHABLE = Reason(
    502,
    "The notebook does not answer",
    "It may be stopping, or its node may be out of reach. Its page in Modelyard says which.",
    ("Notebook 没有响应", "它可能正在停止，或其所在节点无法连接。详情请查看它在 Modelyard 中的页面。"),
    leads_back=True,
)
NO_DOOR = Reason(
    404,
    "There is no notebook here",
    "Each notebook has an address of its own. Open yours from the Notebooks page in Modelyard.",
    ("这里没有 Notebook", "每个 Notebook 都有自己的地址。请从 Modelyard 的 Notebook 页面打开。"),
)
SITE_AWAY = Reason(
    503,
    "Modelyard does not answer",
    "Your notebook keeps running, but nobody new can be let in just now. Reload this page in a moment.",
    ("Modelyard 没有响应", "你的 Notebook 仍在运行，但暂时无法进入。请稍后刷新此页面。"),
)
CROWDED = Reason(
    503,
    "The notebook has too many connections",
    "Close some of its tabs, and reload this page.",
    ("Notebook 的连接过多", "请关闭它的一些标签页，然后刷新此页面。"),
)
FOREIGN = Reason(403, "Refused", "The request comes from a page of another origin than this notebook's.")
XSRF = Reason(403, "Refused", "A write needs this notebook's Origin, or an X-XSRFToken that equals the _xsrf cookie.")
SERVICE_WORKER = Reason(403, "Refused", "Service workers are off where notebooks take turns with a port.")
PREFETCH = Reason(503, "Refused", "A link into a notebook works once, so it cannot be fetched ahead of time.")
METHOD = Reason(405, "Refused", "This address does not take that method.")
MALFORMED = Reason(400, "Refused", "The request is not well-formed HTTP/1.1.")
LONG_HEAD = Reason(431, "Refused", "The request's header is too long. Clear this host's cookies.")
