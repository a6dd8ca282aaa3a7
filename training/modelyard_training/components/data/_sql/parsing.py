"""Reading SQL within a fixed effort, and saying where in it something is wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from sqlglot import exp, parser, tokens
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from modelyard.tables.wording import quote

MAX_TOKENS = 3000
# The parser backtracks, and some nestings would take it for ever.
_STEPS_PER_TOKEN = 40
_TOO_DEEP = "This is nested too deeply. Divide it into steps."


class Mistake(Exception):
    """`start` is the place in the text, where it is known."""

    def __init__(self, message: str, start: int | None = None) -> None:
        super().__init__(message)
        self.message, self.start = message, start

    def placed_in(self, text: str) -> str:
        if self.start is None:
            return self.message
        line, column = text.count("\n", 0, self.start) + 1, self.start - text.rfind("\n", 0, self.start)
        place = f"line {line}, character {column}" if "\n" in text.strip() else f"character {column}"
        near = text[self.start :].partition("\n")[0].strip()
        return f"At {place} ({quote(near, 24)}): {self.message}"


def start_of(node: exp.Expr) -> int | None:
    """Only names and literals know their places."""
    for within in (node, node.parent):
        starts = [each.meta["start"] for each in within.walk() if "start" in each.meta] if within else []
        if starts:
            return int(min(starts))
    return None


class _Tokenizer(tokens.Tokenizer):
    IDENTIFIERS: ClassVar = ['"', "`"]
    IDENTIFIER_ESCAPES: ClassVar = ['"', "`"]
    # Otherwise, all that follows a word such as SHOW would be one token.
    COMMANDS: ClassVar = set()


class _Parser(parser.Parser):
    """It leaves each call as it was written, where sqlglot would turn it into a notion of its own."""

    FUNCTIONS: ClassVar = {}
    FUNCTION_PARSERS: ClassVar = {
        name: parser.Parser.FUNCTION_PARSERS[name] for name in ("CAST", "TRY_CAST", "EXTRACT")
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar = {"CASE": parser.Parser.NO_PAREN_FUNCTION_PARSERS["CASE"]}
    TERM: ClassVar = {TokenType.DASH: exp.Sub, TokenType.PLUS: exp.Add}
    FACTOR: ClassVar = {TokenType.SLASH: exp.Div, TokenType.STAR: exp.Mul, TokenType.MOD: exp.Mod}

    steps_left = 0

    def _advance(self, times: int = 1) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise RecursionError
        super()._advance(times)

    def raise_error(self, message: str, *token: Any) -> None:
        error = _SyntaxError(message)
        error.token = next((each for each in (*token, self._curr) if each), None)
        raise error


class _SyntaxError(ParseError):
    token: Token | None


@contextmanager
def not_too_deep() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise Mistake(_TOO_DEEP) from None


def tokenize(text: str) -> list[Token]:
    """Without comments, or semicolons at the end."""
    if "\0" in text or text != text.encode(errors="ignore").decode():
        raise Mistake("It holds a character that is not text. Type it again.")
    try:
        found = _Tokenizer().tokenize(text)
    except TokenError:
        raise Mistake("A quote or a comment is not closed. Within text, write '' for an apostrophe.") from None
    while found and found[-1].token_type == TokenType.SEMICOLON:
        found.pop()
    if not found:
        raise Mistake("It is empty.")
    if len(found) > MAX_TOKENS:
        raise Mistake(f"It has more than {MAX_TOKENS:,} words and signs. Divide it into steps, or join a table.")
    opened = []
    for token in found:
        if token.token_type == TokenType.SEMICOLON:
            raise Mistake("Only one statement is allowed.", token.start)
        if token.token_type == TokenType.L_PAREN:
            opened.append(token)
        elif token.token_type == TokenType.R_PAREN and not (opened and opened.pop()):
            raise Mistake("This bracket was never opened.", token.start)
    if opened:
        raise Mistake("This bracket is never closed.", opened[-1].start)
    return found


def parse(text: str, found: list[Token]) -> exp.Expr:
    reader = _Parser()
    reader.steps_left = _STEPS_PER_TOKEN * len(found) + 1000
    try:
        with not_too_deep():
            (tree,) = reader.parse(found, text)
    except _SyntaxError as error:
        if error.token is None:
            raise Mistake("Something is missing after this.", found[-1].start) from None
        hint = ' A column whose name is a word of SQL needs "double quotes".' * _is_keyword(error.token)
        raise Mistake(f"This was not expected here.{hint}", error.token.start) from None
    except (ParseError, ValueError, AttributeError, TypeError, IndexError, AssertionError) as error:
        if isinstance(error.__cause__, RecursionError):
            raise Mistake(_TOO_DEEP) from None
        tree = None  # sqlglot trips over some malformed statements.
    if tree is None:
        raise Mistake("This is not valid SQL.")
    return tree


def _is_keyword(token: Token) -> bool:
    return token.text.isalpha() and token.token_type not in (TokenType.VAR, TokenType.STRING, TokenType.IDENTIFIER)
