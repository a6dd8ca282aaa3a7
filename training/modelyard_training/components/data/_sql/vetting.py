"""Deciding whether Polars may see a query. It would open any file that a query names, and the web app plans queries.

So a query may hold only the constructs and functions listed here, and read only its inputs. Polars then gets the very
tokens that were checked, written again in a form that two tokenizers cannot disagree on.
"""

import re
from collections.abc import Collection, Sequence

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from modelyard.tables.wording import listed, quote, suggest
from modelyard_training.components.data._sql.parsing import Mistake, start_of

_FUNCTIONS = """
abs acos asin atan atan2 avg cbrt ceil ceiling char_length coalesce concat concat_ws corr cos count covar_pop covar_samp
cume_dist date date_diff date_part date_trunc day dayofweek dayofyear degrees dense_rank div ends_with exp first
first_value floor greatest hour if ifnull initcap lag last last_value lead least left length ln log log10 log1p log2
lower lpad ltrim max median min minute mod month nth_value ntile nullif percent_rank pi pow power quantile_cont
quantile_disc quarter radians rank regexp_extract regexp_like regexp_replace replace reverse right round row_number rpad
rtrim second sign sin split_part sqrt starts_with stddev stddev_samp strftime string_agg strpos strptime substr
substring sum tan trim trunc upper var_samp variance week year
"""
_CONSTRUCTS = """
add alias and anonymous between boolean case cast column cte datatype datatypeparam distinct div dpipe eq escape except
exists extract filter from group gt gte having identifier if ilike in intersect interval is join like limit literal lt
lte mod mul neg neq not null nullsafeeq nullsafeneq offset or order ordered paren qualify select star sub subquery table
tablealias trycast tuple union values var where window windowspec with
"""
FUNCTIONS, CONSTRUCTS = frozenset(_FUNCTIONS.split()), frozenset(_CONSTRUCTS.split())
_PLAIN = re.compile(r"\w+(\s+\w+)*|[0-9.]+([eE][+-]?[0-9]+)?|[-+*/%(),.=<>]|<=|>=|<>|!=|==|\|\||::")
_QUOTES = {TokenType.STRING: "'", TokenType.IDENTIFIER: '"'}


def vet(tree: exp.Expr, inputs: Sequence[str]) -> set[str]:
    """Returns the inputs that it reads. Raises Mistake."""
    if not isinstance(tree, exp.Select | exp.SetOperation | exp.Subquery):
        raise Mistake("A query begins with SELECT or WITH. It can only read.", 0)
    steps = {step.alias for step in tree.find_all(exp.CTE)}
    for step in tree.find_all(exp.CTE):
        if step.alias.lower() in inputs:
            raise Mistake(f"{quote(step.alias)} is the name of an input. Choose another.", start_of(step.args["alias"]))
    read = {_relation(table, inputs, steps) for table in tree.find_all(exp.Table)}
    for node in tree.walk():
        if isinstance(node, exp.CurrentDate | exp.CurrentTimestamp):
            raise Mistake("A run must be repeatable, so a query has no clock. Write ${run_date} or ${run_time}.")
        if node.key not in CONSTRUCTS or node.args.get("recursive") or node.args.get("windows"):
            raise Mistake("A query cannot do this here.", start_of(node))
        if isinstance(node, exp.Anonymous) and (name := node.name.lower()) not in FUNCTIONS:
            raise Mistake(f"Queries have no function {quote(name)}.{suggest(name, FUNCTIONS)}", start_of(node))
    return read.intersection(inputs)


def _relation(table: exp.Table, inputs: Sequence[str], steps: Collection[str]) -> str:
    named = isinstance(table.this, exp.Identifier) and len(table.parts) == 1
    if named and (table.name in steps or table.name.lower() in inputs):
        return table.name.lower()
    problem = f"There is no table {quote(table.name)}." if named else "Files and table functions are not allowed."
    raise Mistake(f"{problem} A query reads only its inputs: {listed(inputs, len(inputs))}.", start_of(table))


def rewritten(text: str, tokens: Sequence[Token]) -> list[str]:
    """A piece for each token. There are no comments, and a quote never follows a letter that would change it."""
    pieces: list[str] = []
    end = 0
    for token in tokens:
        written = text[token.start : token.end + 1]
        gap = re.sub(r"[^\n]", " ", text[end : token.start])
        if mark := _QUOTES.get(token.token_type):
            gap, written = gap or " ", mark + token.text.replace(mark, 2 * mark) + mark
        elif not _PLAIN.fullmatch(written):
            raise Mistake("This sign has no meaning here. A name that holds it needs double quotes.", token.start)
        elif pieces and not gap and pieces[-1][-1] + written[0] in ("--", "/*", "//"):
            gap = " "
        pieces.append(gap + written)
        end = token.end + 1
    return pieces
