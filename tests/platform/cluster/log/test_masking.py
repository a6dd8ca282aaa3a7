import base64
import json
import re
from itertools import pairwise
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelyard.cluster.agent.masking import Masker, masked

SECRET = 'p@ss wörd/"42"\\x'


@settings(max_examples=300, deadline=None)
@given(st.text("abc", max_size=30), st.lists(st.text("abc", min_size=1, max_size=4), max_size=3), st.data())
def test_exactly_the_secrets_are_masked_wherever_the_stream_is_cut(text, secrets, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=6)))
    masker = Masker(secrets)
    streamed = "".join(masker.feed(text[start:end]) for start, end in pairwise([0, *cuts, len(text)])) + masker.finish()
    places = [(at, secret) for secret in secrets for at in range(len(text)) if text.startswith(secret, at)]
    hidden = {at + shift for at, secret in places for shift in range(len(secret))}
    expected = "".join("*" if at in hidden else letter for at, letter in enumerate(text))
    assert re.sub(r"\*+", "*", streamed) == re.sub(r"\*+", "*", expected)
    assert streamed == masked(text, secrets)


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        (json.dumps({"key": SECRET}), '{"key": "***"}'),
        (repr([SECRET, SECRET.encode()]), "['***', b'***']"),
        (f"https://me:{quote(SECRET, safe='')}@host", "https://me:***@host"),
        (urlencode({"key": SECRET}), "key=***"),
        (base64.b64encode(SECRET.encode()).decode(), "***"),
    ],
)
def test_a_secret_is_masked_in_the_forms_that_programs_print(printed, shown):
    assert masked(printed, [SECRET]) == shown


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_secret_is_masked_in_a_basic_authorization_header(user):
    before, after = masked(base64.b64encode(f"{user}:{SECRET}".encode()).decode(), [SECRET]).split("***")
    assert len(before) <= 7
    assert len(after.rstrip("=")) <= 1


def test_each_line_of_a_key_is_masked_but_not_its_punctuation():
    key = '{\n  "private": "0123456789"\n}\n'
    assert masked(f'{key}{{}} > "private": "0123456789"', [key]) == "***\n{} > ***"


def test_only_what_may_begin_a_secret_is_held_back_and_a_long_beginning_never_shows():
    masker = Masker(["sk-0123456789abcdefghij", "", " "])
    assert [masker.feed(piece) for piece in ("50% s", "k", "ipped ", "sk-0123456789abcdef")] == [
        "50% ",
        "",
        "skipped ",
        "",
    ]
    assert masker.finish() == "***"
