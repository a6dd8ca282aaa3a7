"""Planning a vetted query with Polars, on tables or on their schemas alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import polars as pl
from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from modelyard.tables.wording import quote
from modelyard_training.components.data._sql.effort import check_effort
from modelyard_training.components.data._sql.parsing import Mistake, not_too_deep, parse, tokenize
from modelyard_training.components.data._sql.vetting import rewritten, vet

INPUTS = ("t1", "t2", "t3", "t4")
_SHUFFLING = (exp.Group, exp.Join, exp.SetOperation, exp.Distinct, exp.Subquery, exp.Exists, exp.Order)
_LENGTHENING = frozenset(["concat", "concat_ws", "lpad", "regexp_replace", "replace", "rpad", "strftime", "string_agg"])
FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)

Schemas = tuple[tuple[str, tuple[tuple[str, pl.DataType], ...]], ...]


@dataclass(frozen=True)
class Query:
    """`pieces` are its tokens as Polars gets them."""

    tree: exp.Expr
    tokens: list[Token]
    pieces: list[str]
    reads: set[str]

    def plan(self, tables: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
        with not_too_deep():
            check_effort(self.tree, {name: table.collect_schema().len() for name, table in tables.items()})
        return pl.SQLContext(tables).execute("".join(self.pieces), eager=False)

    def run(self, tables: Mapping[str, pl.LazyFrame]) -> pl.DataFrame:
        """Where SQL leaves the order of rows open, they are sorted, so that a seed later on picks the same ones."""
        plan = self.plan(tables)
        if self.tree.find(*_SHUFFLING):
            depths = accumulate(
                (t.token_type == TokenType.L_PAREN) - (t.token_type == TokenType.R_PAREN) for t in self.tokens
            )
            outer = {
                token.token_type: place
                for place, (token, depth) in enumerate(zip(self.tokens, depths, strict=True))
                if not depth
            }
            end = min(outer.get(word, len(self.pieces)) for word in (TokenType.LIMIT, TokenType.OFFSET))
            every = ", ".join(str(number + 1) for number in range(plan.collect_schema().len()))
            order = f"{',' if TokenType.ORDER_BY in outer else ' ORDER BY'} {every} "
            plan = pl.SQLContext(tables).execute("".join([*self.pieces[:end], order, *self.pieces[end:]]), eager=False)
        return plan.collect()

    def stays_small(self) -> bool:
        """Whether, on empty inputs, it can neither multiply rows nor lengthen text."""
        calls = {call.name.lower() for call in self.tree.find_all(exp.Anonymous)}
        return calls.isdisjoint(_LENGTHENING) and not self.tree.find(exp.Join, exp.Values, exp.DPipe)

    def sources(self) -> dict[str, str | None]:
        """For each name that AS gives, the column that it renames, or None if it is computed."""
        found: dict[str, str | None] = {}
        for alias in self.tree.find_all(exp.Alias):
            found.setdefault(alias.alias, alias.this.name if isinstance(alias.this, exp.Column) else None)
        return found

    def explained(self, error: BaseException) -> Mistake:
        """Polars' first line, without its plan, and placed by the name that it quotes."""
        line = str(error).strip().partition("\n")[0]
        line = re.sub(r"^sql parser error: | at Line: \d+, Column: \d+$|; valid columns:.*", "", line)[:300]
        if isinstance(error, pl.exceptions.DuplicateError):
            line = f"{line.partition('. ')[0]}. Name each column with AS"
        hint = re.search(r'Did you mean (".*")\?', str(error))
        names = re.findall(r"""["'`](.+?)["'`(]""", line)
        start = next((t.start for name in names for t in self.tokens if t.text == name), None)
        if isinstance(error, pl.exceptions.ColumnNotFoundError) and start is not None:
            line = f"there is no column {quote(names[0])}"
        return Mistake(f"{line[:1].upper()}{line[1:].rstrip('.')}.{f' {hint[0]}' if hint else ''}", start)


@lru_cache(maxsize=256)
def query_of(text: str) -> Query:
    """Raises Mistake."""
    tokens = tokenize(text)
    tree = parse(text, tokens)
    return Query(tree, tokens, rewritten(text, tokens), vet(tree, INPUTS))


@lru_cache(maxsize=256)
def result_schema(text: str, schemas: Schemas) -> pl.Schema | Mistake:
    query = query_of(text)
    try:
        plan = query.plan({name: pl.LazyFrame(schema=dict(columns)) for name, columns in schemas})
        # Polars checks some types only as it runs. This is the site's process, so only a harmless query is run.
        return plan.collect().schema if query.stays_small() else plan.collect_schema()
    except FAILURES as error:
        return query.explained(error)
    except Mistake as mistake:
        return mistake.with_traceback(None)
