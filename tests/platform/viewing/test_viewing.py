import base64
import json
import threading
from html.parser import HTMLParser

import pytest
from nbformat import v3, v4

from modelyard.core.errors import Unavailable
from modelyard.viewing import files, markup, notebook, process

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def view(name, content):
    return files.view(name, [content], len(content))


def pieces(*cells):
    shown = process.render("notebook", json.dumps({"nbformat": 4, "cells": cells}))
    return [(piece["kind"], piece["content"]) for piece in shown["pieces"]]


def shows(**data):
    bundle = {media.replace("_", "/"): value for media, value in data.items()}
    return pieces({"cell_type": "code", "outputs": [{"output_type": "display_data", "data": bundle}]})[0]


def test_a_notebook_is_laid_out_in_a_process_of_its_own():
    outputs = [
        v4.new_output("stream", text="10%\r"),
        v4.new_output("stream", text="100%\r\n<b>done</b>\n"),
        v4.new_output("display_data", {"image/png": f"{PIXEL}\n", "text/plain": "<Figure>"}),
        v4.new_output("execute_result", {"text/html": "<style>*{}</style><table><tr><td>7", "text/plain": "7"}),
        v4.new_output("error", ename="E", evalue="", traceback=["\x1b[31mZeroDivisionError\x1b[0m", "by zero"]),
    ]
    cells = [
        v4.new_markdown_cell(
            "# 标题\n$a_1 * b_2 * c$ ![p](attachment:图.png)", attachments={"图.png": {"image/png": PIXEL}}
        ),
        v4.new_code_cell("x < 1", execution_count=3, outputs=outputs),
    ]
    shown = view("A.IPYNB", v4.writes(v4.new_notebook(cells=cells)).encode("utf-8-sig"))
    picture = f"data:image/png;base64,{PIXEL}"
    assert [(piece.kind, piece.content) for piece in shown.pieces] == [
        ("markdown", f'<h1>标题</h1>\n<p><code>a_1 * b_2 * c</code> <img src="{picture}" alt="p"></p>\n'),
        ("code", '<span class="n">x</span> <span class="o">&lt;</span> <span class="mi">1</span>'),
        ("output", "100%\n<b>done</b>"),
        ("image", picture),
        ("html", "<table><tbody><tr><td>7</td></tr></tbody></table>"),
        ("error", "ZeroDivisionError\nby zero"),
    ]
    assert (shown.kind, shown.pieces[1].count, shown.clipped) == ("notebook", 3, False)


ACTIVE = """
<script>alert(1)</script><img src=x onerror=alert(1)><svg onload=alert(1)><a href="javascript:alert(1)">a</a></svg>

<a href=" jAvAscript:alert(1)">b</a><a href="data:text/html,x">c</a><a href="/api/v1/me">d</a> [e](javascript:alert(1))
<img src="https://example.invalid/seen.png"><img src="/api/v1/me"><img src="data:text/html,x"><iframe src="/"></iframe>
<form action="/api/v1/tokens"><input name=x><button formaction="/">go</button></form><base href="//example.invalid">
<meta http-equiv=refresh content=0><link rel=stylesheet href=x><object data=x></object><embed src=x>
<video src=x></video>
<math><mtext><table><mglyph><style><img src=x onerror=alert(1)></style></mglyph></table></mtext></math>
<div id="root" class="mantine-Modal-root" style="position:fixed;background:url(x);text-align:right">f</div>
<a href="https://example.invalid/" target="_top" name="n">g</a>
"""


@pytest.mark.parametrize("render", [markup.sanitised, markup.of_markdown, lambda text: shows(text_html=text)[1]])
def test_nothing_that_runs_loads_or_poses_as_the_page_is_left(render):
    class Found(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            kept.update(attributes)

    tags, kept = set(), set()
    Found().feed(render(ACTIVE))
    assert tags <= {"a", "br", "div", "img", "p", "table"}
    assert kept == {
        ("href", "https://example.invalid/"),
        ("target", "_blank"),
        ("rel", "noopener noreferrer"),
        ("style", "text-align:right"),
    }


def test_outputs_that_need_a_script_say_so_and_a_drawing_is_only_a_picture():
    assert shows(text_html="<div></div><script>draw()</script>", text_plain="Chart") == ("interactive", "Chart")
    assert shows(**{"application_vnd.jupyter.widget-view+json": {}, "text_plain": "Slider"}) == (
        "interactive",
        "Slider",
    )
    drawing = "<svg><script>alert(1)</script></svg>"
    address = f"data:image/svg+xml;base64,{base64.b64encode(drawing.encode()).decode()}"
    assert shows(**{"image_svg+xml": drawing}) == ("image", address)
    assert view("a.svg", drawing.encode()).pieces[0].content == address


def test_a_damaged_notebook_shows_what_it_can_and_an_old_one_is_read():
    odd = {
        "cell_type": "code",
        "source": ["a", 1],
        "execution_count": "x",
        "outputs": [7, {"data": 7, "text": "\ud800"}],
    }
    assert pieces(None, odd, {"source": "raw"}) == [
        ("code", '<span class="n">a</span>'),
        ("output", "?"),
        ("output", "raw"),
    ]
    old = v3.new_notebook(worksheets=[v3.new_worksheet(cells=[v3.new_heading_cell("Old", level=2)])])
    assert process.render("notebook", v3.writes_json(old))["pieces"][0]["content"] == "<h2>Old</h2>\n"
    merged = view("a.ipynb", b'{\n<<<<<<< HEAD\n"cells": []}')
    assert (merged.kind, merged.problem) == (
        "text",
        "This is not a notebook: it holds the marks of an unfinished merge.",
    )


def test_a_file_that_takes_too_long_to_lay_out_is_shown_as_text(monkeypatch):
    monkeypatch.setattr(files, "PATIENCE", 0)
    shown = view("a.html", b"<div>" * 1000)
    assert (shown.pieces[0].kind, shown.problem) == ("text", "It takes too much time or memory to lay out.")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Größe 数据", "utf-8"),
        ("Größe", "utf-8-sig"),
        ("Größe", "utf-16"),
        ("Größe café", "cp1252"),
        ("名称,数据", "gbk"),
    ],
)
def test_text_is_read_as_it_was_saved(text, encoding):
    assert view("a.txt", f"{text}\r\nend".encode(encoding)).pieces[0].content == f"{text}\nend"


def test_only_the_start_of_a_long_file_is_read_and_a_binary_one_is_not_shown():
    endless = iter(lambda: "数".encode() * 1000, None)
    shown = files.view("a.log", endless, 2**40)
    assert (shown.pieces[0].content, shown.clipped) == ("数" * files.LONGEST_TEXT, True)
    assert files.view("a.ipynb", endless, 2**40).problem == "It is over 64 MB."
    assert (view("model.bin", b"\x80\0\0").kind, view("empty.ipynb", b"").pieces) == ("none", [])


def test_a_file_is_not_read_until_it_has_its_turn(monkeypatch):
    monkeypatch.setattr(files, "_turns", threading.BoundedSemaphore(1))
    monkeypatch.setattr(files, "_TURN_PATIENCE", 0)
    second = iter([b"second"])

    def first():
        with pytest.raises(Unavailable, match="Too many files"):
            files.view("b.txt", second, 6)
        yield b"first"

    assert files.view("a.txt", first(), 5).pieces[0].content == "first"
    assert files.view("b.txt", second, 6).pieces[0].content == "second"


def test_a_small_document_cannot_become_a_huge_answer(monkeypatch):
    monkeypatch.setattr(notebook, "MOST_SHOWN", 5000)
    text = f"[p]: data:image/png;base64,{PIXEL}\n\n"
    assert process.render("markdown", text + "![][p]")["kind"] == "document"
    assert "too long" in process.render("markdown", text + "![][p]" * 100)["problem"]
