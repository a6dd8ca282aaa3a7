"""Which encoding a file's bytes are in."""

import codecs
import re
from collections.abc import Callable, Iterable

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_SAMPLE_LINES = 2000
_SAMPLE_BYTES = 2**18
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_SYMBOLS = "€£¥¢°µ±×÷½¼¾©®™§·•–—‘’“”„«»…‰¿¡\xa0"
# Words of half-width katakana, as Japanese banks and tills write them. Only some letters take a mark of voicing.
_NARROW_KANA = re.compile(r"(?<![A-Za-z])(?:(?:[ﾊ-ﾎ]ﾟ|[ｳｶ-ﾄﾊ-ﾎ]ﾞ|[ｦｱ-ﾝ])[ｧ-ｰ]{0,3}){2,}+(?![ｦ-ﾟA-Za-z])")
_ALPHABETS = {"cp1252": "àáâãäåæçèéêëíìîïñóòôõöøúùûüßœðþýÿºª", "cp1250": "áäâăąćçčďđéëęěíîĺľłńňóôöőŕřśşšţťúůüűýźżžß"}
# The first two bytes of the characters that each standard lists as common, and of its punctuation.
_COMMON = {
    "gb18030": [(0xA1A1, 0xA1FE), (0xA3A1, 0xA3FE), (0xB0A1, 0xD7F9)],
    "cp950": [(0xA140, 0xA1FE), (0xA440, 0xC67E)],
    "cp932": [(0x8140, 0x8396), (0x889F, 0x9872)],
    "cp949": [(0xA1A1, 0xA1FE), (0xB0A1, 0xC8FE)],
}
# A few bytes can be common characters in two standards. Those that tables are full of then decide.
_FREQUENT = frozenset(
    "的一是不了在有人中大小上下高低新年月日时時间間分期天男女性别別姓名称稱号號码碼编編序类類型数數量据據价價格金额額"
    "元单單位总總计計合平均率度地区區域址国國省市县縣城乡鄉村路东東西南北京海广廣州深台臺湾灣雄港江山河川本田公司部门門"
    "店商品产產业業工作学學生校成绩績级級班客户戶用员員龄齡电電话話销銷售收入出资資料说說明备備注否无無好正常其他方式"
    "状狀态態结結果王李张張刘劉陈陳杨楊黄黃赵趙吴吳周林文三四五二十家水车車红紅白色前都会會社所"
)
NAMES = {
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1252": "Windows-1252",
    "cp932": "Shift-JIS",
    "cp949": "EUC-KR",
    "cp950": "Big5",
    "gb18030": "GB18030",
}


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a byte-order mark names, or that the zeros in every other byte give away."""
    if marked := next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None):
        return marked
    for encoding, pattern in (("utf-16-le", rb"[\n\r,;\t0-9a-z]\0"), ("utf-16-be", rb"\0[\n\r,;\t0-9a-z]")):
        pairs = re.findall(rb"..", start, re.DOTALL)
        plain = sum(re.fullmatch(pattern, pair) is not None for pair in pairs) if b"\0" in start else 0
        if plain >= max(2, len(pairs) // 16) and b"\0\0" not in pairs and plain * 10 > start.count(0):
            return encoding
    return None


def guess_encoding(chunks: Iterable[bytes]) -> str:
    """Decides from the first lines that are not ASCII, however far into the file they are."""
    lines = _unusual_lines(chunks)
    intact = sum(_decoded(line, "utf-8") is not None for line in lines)
    if intact == len(lines):
        return "utf-8"
    sample = b"\n".join(lines)
    texts = {encoding: text for encoding in _SCORERS if (text := _decoded(sample, encoding)) is not None}
    scores = {encoding: _SCORERS[encoding](text[:20_000], encoding) for encoding, text in texts.items()}
    # Text that is mostly UTF-8 is damaged, and any other encoding would garble the part that is intact.
    # But a lone Chinese character is now and then valid UTF-8 by chance.
    by_chance = intact <= 3 and any(scores.get(encoding, 0) > 1 for encoding in _COMMON)
    if 2 * intact >= len(lines) and not by_chance:
        return "utf-8"
    # Korean uses the first half of the bytes of common Chinese, so a long text that keeps to that half is Korean.
    if scores.get("cp949", 0) >= 1 and len(set(_NOT_ASCII.findall(texts["cp949"]))) >= 12:
        return "cp949"
    best = max(scores, key=scores.__getitem__, default="cp1252")
    if scores.get(best, 0) >= 0.6:
        return best
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=list(texts) or ["cp1252"]).best()
    return codecs.lookup(match.encoding).name if match else best


def _unusual_lines(chunks: Iterable[bytes]) -> list[bytes]:
    lines: dict[bytes, None] = {}
    rest, seen, length = b"", 0, 0
    for chunk in chunks:
        data = rest + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 or data.rfind(b",") + 1 or len(data)
        data, rest = data[:end], data[end:]
        for line in () if data.isascii() else data.splitlines():
            if not line.isascii():
                lines[line] = None
                seen, length = seen + 1, length + len(line)
                if seen >= _SAMPLE_LINES or length >= _SAMPLE_BYTES:
                    return list(lines)
    return [*lines, rest] if not rest.isascii() else list(lines)


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _share(text: str, is_likely: Callable[[str, str, str], bool]) -> float:
    """Of the characters that are not ASCII, the share that is likely between its two neighbours."""
    padded = f" {text} "
    verdicts = [is_likely(*padded[m.start() : m.start() + 3]) for m in _NOT_ASCII.finditer(text)]
    return sum(verdicts) / max(len(verdicts), 1)


def _is_latin(char: str) -> bool:
    return char.isascii() and char.isalpha()


def _latin_score(text: str, encoding: str) -> float:
    """Accents stand here and there in words of ASCII letters, whereas other scripts come out as runs of them."""

    def is_likely(before: str, char: str, after: str) -> bool:
        if char in _SYMBOLS or (char in "²³" and not after.isalpha() and before == "m"):
            return (before.isascii() or after.isascii()) and (char not in "¥¢¿¡½¼¾±×÷§©«»" or not after.isalpha())
        if char.isupper() and before.islower():
            return False
        alone = before.isascii() and after.isascii()
        return char.lower() in _ALPHABETS[encoding] and (alone or _is_latin(before) or _is_latin(after))

    return _share(text, is_likely)


def _cyrillic_score(text: str, encoding: str) -> float:
    def is_likely(before: str, char: str, after: str) -> bool:
        letter = "а" <= char.lower() <= "я" or char in "ёЁіїєІЇЄ№«»—–"
        return letter and not (_is_latin(before) or _is_latin(after) or (char.isupper() and before.islower()))

    return 0.99 * _share(text, is_likely)


def _cjk_score(text: str, encoding: str) -> float:
    def is_likely(before: str, char: str, after: str) -> bool:
        # An accent and the letter after it also make a pair of bytes, which then stands alone in a Latin word.
        if before.isascii() and after.isascii() and (_is_latin(before) or _is_latin(after)):
            return False
        code = int.from_bytes(char.encode(encoding, "replace"))
        plain_trail = encoding in ("gb18030", "cp949") and code & 0xFF < 0xA1
        return not plain_trail and any(low <= code <= high for low, high in _COMMON[encoding])

    likely = _share(text, is_likely)
    if encoding == "cp932":
        # Worth a little less, because their bytes are also those of Chinese and of Russian capitals.
        likely += 0.95 * sum(map(len, _NARROW_KANA.findall(text))) / max(len(_NOT_ASCII.findall(text)), 1)
    return likely + likely * _share(text, lambda _, char, __: char in _FREQUENT) / 10


# In order of preference.
_SCORERS: dict[str, Callable[[str, str], float]] = {
    "cp1252": _latin_score,
    "gb18030": _cjk_score,
    "cp950": _cjk_score,
    "cp932": _cjk_score,
    "cp949": _cjk_score,
    "cp1250": _latin_score,
    "cp1251": _cyrillic_score,
}
