"""The body of a refusal: a page for a tab, and JSON for anything else."""

import json
from html import escape

from modelyard_notebooks.proxy.refusals import Reason
from modelyard_notebooks.proxy.wire import Fields

UNCACHED = [(b"cache-control", b"no-store"), (b"referrer-policy", b"no-referrer")]

_FIELDS = [
    *UNCACHED,
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_STYLE = """
:root { color-scheme: light dark; --ground: #f7f8fb; --card: #fff; --line: #e5e8ef; --ink: #171b29; --dim: #667085; }
@media (prefers-color-scheme: dark) {
  :root { --ground: #12141d; --card: #181b26; --line: #363c4d; --ink: #e3e6ee; --dim: #959db1; }
}
body { margin: 0; min-height: 100vh; display: grid; place-items: center; background: var(--ground); color: var(--ink);
  font: 14px/1.55 Inter, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", system-ui, sans-serif; }
main { box-sizing: border-box; width: min(440px, 92vw); padding: 32px; background: var(--card);
  border: 1px solid var(--line); border-radius: 16px; }
header { font-weight: 620; color: var(--dim); }
h1 { margin: 16px 0 8px; font-size: 21px; font-weight: 620; line-height: 1.3; }
p { margin: 0; color: var(--dim); }
a { display: inline-block; margin-top: 24px; padding: 8px 18px; border-radius: 8px; background: #4358e0; color: #fff;
  font-weight: 560; text-decoration: none; }
a:hover { background: #3648c4; }
"""


def as_page(reason: Reason, languages: str, way_back: str) -> tuple[Fields, bytes]:
    if reason.chinese and languages.lower().startswith("zh"):
        language, (title, text), action = "zh-Hans", reason.chinese, "前往 Modelyard"
    else:
        language, title, text, action = "en", reason.title, reason.text, "Continue in Modelyard"
    link = f'<a href="{escape(way_back)}" autofocus>{action}</a>' if way_back else ""
    page = (
        f'<!doctype html><html lang="{language}"><meta charset="utf-8"><link rel="icon" href="data:,">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style><main><header>Modelyard</header><h1>{escape(title)}</h1><p>{escape(text)}</p>{link}</main>"
    )
    return [(b"content-type", b"text/html; charset=utf-8"), *_FIELDS], page.encode()


def as_json(reason: Reason) -> tuple[Fields, bytes]:
    """JupyterLab shows `message`, and the platform's clients `detail`."""
    body = json.dumps({"detail": reason.text, "message": reason.text})
    return [(b"content-type", b"application/json"), *_FIELDS], body.encode()
