"""HTML that is safe within a page of the platform: it runs nothing, loads nothing, and cannot pose as the page."""

import functools
import html
import re
from collections.abc import Mapping
from urllib.parse import unquote

import nh3
import pygments
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_TAGS = frozenset(
    re.findall(
        r"\w+",
        """a abbr b blockquote br caption cite code col colgroup dd del details div dl dt em figcaption figure h1 h2 h3
        h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp small span strong sub summary sup table tbody td tfoot th
        thead tr u ul var""",
    )
)
_DROPPED_WHOLE = {"script", "style", "title", "template", "textarea", "select", "svg", "iframe", "object", "noscript"}
_CELL = {"colspan", "rowspan", "align"}
# No class and no id, by which it could borrow the page's styles or shadow its scripts' names.
_ATTRIBUTES = {"*": {"title", "style"}, "a": {"href"}, "img": {"src", "alt", "width"}, "ol": {"start"}}
_ATTRIBUTES |= {"td": _CELL, "th": _CELL, "details": {"open"}}
_STYLES = {"text-align", "font-weight", "font-style", "color", "background-color"}
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml)[;,]", re.IGNORECASE)
_FORMULA = re.compile(r"\$\$([^$]{1,5000})\$\$|\$(?!\s)([^$\n]{1,1000})(?<!\s)\$(?!\d)")


def sanitised(text: str, attachments: Mapping[str, str] | None = None) -> str:
    """`attachments` has a data URL for each name that a picture may give as attachment:NAME."""

    def checked(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "href":
            return value if _LINK.match(value) else None
        if attribute == "src":
            if value.startswith("attachment:"):
                value = (attachments or {}).get(unquote(value.removeprefix("attachment:")), "")
            return value if _PICTURE.match(value) else None
        return value

    return nh3.clean(
        text,
        tags=set(_TAGS),
        clean_content_tags=_DROPPED_WHOLE,
        attributes=_ATTRIBUTES,
        attribute_filter=checked,
        url_schemes={"http", "https", "mailto", "data", "attachment"},
        filter_style_properties=_STYLES,
        link_rel="noopener noreferrer",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )


def of_markdown(text: str, attachments: Mapping[str, str] | None = None) -> str:
    return sanitised(_markdown().render(text), attachments)


def of_code(text: str, language: str) -> str:
    """The text, escaped, in spans whose classes are Pygments' own."""
    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return html.escape(text)
    coloured: str = pygments.highlight(text, lexer, HtmlFormatter(nowrap=True))
    return coloured.rstrip("\n")


@functools.cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.inline.ruler.before("escape", "formula", _formula)
    return parser


def _formula(state: StateInline, silent: bool) -> bool:
    """TeX is shown as it was written, which Markdown's own use of *, _ and \\ would spoil."""
    if (found := _FORMULA.match(state.src, state.pos, state.posMax)) is None:
        return False
    if not silent:
        state.push("code_inline", "code", 0).content = (found[1] or found[2]).strip()
    state.pos = found.end()
    return True
