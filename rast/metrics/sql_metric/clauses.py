"""A query as sets of clauses without values, which is what Spider's exact set match compares."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sqlglot
from sqlglot import exp

Tables = Mapping[str, Any]  # one entry of Spider's tables.json

_VALUE = "value"
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.Between, exp.In)
_SPLIT_OPERATOR = re.compile(r"""('[^']*'|"[^"]*")|(?<=[!<>])\s+(?==)""")
_CLAUSE_ORDER = ["where", "group", "having", "order"]


class UnreadableError(ValueError):
    pass


def mend(sql: str) -> str:
    """SParC and CoSQL write `! =` and `> =` in some gold queries."""
    return _SPLIT_OPERATOR.sub(lambda match: match[1] or "", sql)


def parse(sql: str) -> exp.Query:
    text = mend(sql)
    # sqlglot would log a warning for each statement of a kind that it does not know.
    if not re.search(r"\bselect\b", text, re.IGNORECASE):
        raise UnreadableError("not a query")
    try:
        trees = [tree for tree in sqlglot.parse(text, read="sqlite") if tree and not isinstance(tree, exp.Semicolon)]
    except Exception as error:  # on malformed calls, sqlglot's builders also raise IndexError and the like
        raise UnreadableError("not valid SQL") from error
    if len(trees) != 1 or not isinstance(trees[0], exp.Query):
        raise UnreadableError("not a single query")
    return trees[0]


def clauses(sql: str, tables: Tables) -> Hashable:
    """Two queries match if these are equal."""
    try:
        return _query(parse(sql), _Scope(_columns(tables), _linked(tables)))
    except RecursionError:
        raise UnreadableError("nested too deeply") from None


def elements(sql: str, tables: Tables) -> set[str]:
    """The keywords, tables and columns that a query names."""
    tree, columns = parse(sql), _columns(tables)
    known = {*columns, *(name for names in columns.values() for name in names)}
    kinds = (exp.Where, exp.Group, exp.Having, exp.Order, exp.Limit, exp.SetOperation, exp.AggFunc, exp.Or, exp.Like)
    keywords = {node.key.upper() for node in tree.find_all(*kinds)}
    keywords = {f"{word} BY" if word in ("GROUP", "ORDER") else word for word in keywords}
    return keywords | ({node.name.lower() for node in tree.find_all(exp.Table, exp.Column)} & known)


@dataclass(frozen=True)
class _Scope:
    columns: Mapping[str, Mapping[str, Hashable]]  # of each table of the schema
    linked: Mapping[Hashable, Hashable]
    sources: tuple[tuple[str, Mapping[str, Hashable]], ...] = ()  # aliases and their columns, the innermost first
    aliases: Mapping[str, exp.Expr] = field(default_factory=dict)

    def resolve(self, column: exp.Column) -> Hashable:
        name, owner = column.name.lower(), column.table.lower()
        for alias, columns in self.sources:
            if owner in ("", alias) and name in columns:
                return self.linked.get(columns[name], columns[name])
        if not owner and name in self.aliases:
            return _term(self.aliases[name], replace(self, aliases={}))
        # SQLite reads an unknown name in double quotes as a string.
        if not owner and column.this.args.get("quoted"):
            return _VALUE
        raise UnreadableError(f"no such column: {column.sql()}")


def _columns(tables: Tables) -> dict[str, dict[str, Hashable]]:
    names = [name.lower() for name in tables["table_names_original"]]
    columns: dict[str, dict[str, Hashable]] = {name: {} for name in names}
    for index, (table, name) in enumerate(tables["column_names_original"]):
        if table >= 0:
            columns[names[table]][name.lower()] = index
    return columns


def _linked(tables: Tables) -> dict[Hashable, Hashable]:
    """Columns that foreign keys tie together count as one."""
    groups: dict[int, set[int]] = {}
    for pair in tables["foreign_keys"]:
        group = set(pair).union(*(groups.get(column, ()) for column in pair))
        groups |= dict.fromkeys(group, group)
    return {column: min(group) for column, group in groups.items()}


def _bag(items: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(items).items())


def _query(node: exp.Expr, outer: _Scope) -> Hashable:
    node = node.unnest()
    common = {table.alias.lower(): _outputs(table.this, outer) for table in getattr(node, "ctes", ())}
    outer = replace(outer, columns={**outer.columns, **common})
    definitions = tuple(_query(table.this, outer) for table in getattr(node, "ctes", ()))
    if isinstance(node, exp.SetOperation):
        last = node.expression.unnest()
        ending = _ending(node, _enter(last, outer)[0] if isinstance(last, exp.Select) else outer)
        return node.key, definitions, _query(node.this, outer), _query(last, outer), ending
    if not isinstance(node, exp.Select):
        raise UnreadableError("not a query")
    # sqlglot takes clauses in any order, and SQLite does not.
    written = [name for name, value in node.args.items() if value and name in _CLAUSE_ORDER]
    if written != sorted(written, key=_CLAUSE_ORDER.index):
        raise UnreadableError("clauses out of order")
    scope, sources = _enter(node, outer)
    where, group, having = (node.args.get(name) for name in _CLAUSE_ORDER[:3])
    return (
        definitions,
        _bag(_term(item, scope) for item in node.expressions),
        _bag(sources),
        where and _conditions(where.this, scope),
        group and tuple(_term(_by_number(item, node), scope) for item in group.expressions),
        having and _conditions(having.this, scope),
        _ending(node, scope),
    )


def _enter(select: exp.Select, outer: _Scope) -> tuple[_Scope, list[Hashable]]:
    """The names that a SELECT can see, and what it reads from. As in Spider, join conditions do not count."""
    visible: list[tuple[str, Mapping[str, Hashable]]] = []
    sources: list[Hashable] = []
    for clause in filter(None, [select.args.get("from_"), *select.args.get("joins", ())]):
        source, name = clause.this, clause.this.name.lower()
        if isinstance(source, exp.Subquery):
            sources.append(_query(source, outer))
            visible.append((source.alias.lower(), _outputs(source, outer)))
        elif name in outer.columns:
            sources.append(name)
            visible.append((source.alias.lower() or name, outer.columns[name]))
        else:
            raise UnreadableError(f"no such table: {source.name}")
    aliases = {item.alias.lower(): item.this for item in select.expressions if isinstance(item, exp.Alias)}
    return replace(outer, sources=(*visible, *outer.sources), aliases=aliases), sources


def _outputs(query: exp.Expr, outer: _Scope) -> dict[str, Hashable]:
    """The columns of a subquery in FROM, or of a common table."""
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        return _outputs(query.this, outer)
    if not isinstance(query, exp.Select):
        raise UnreadableError("not a query")
    scope, _ = _enter(query, outer)
    starred = {name: term for _, columns in scope.sources for name, term in columns.items()} if query.is_star else {}
    return starred | {item.alias_or_name.lower(): _term(item, scope) for item in query.expressions}


def _ending(query: exp.Expr, scope: _Scope) -> Hashable:
    order = query.args.get("order")
    keys = order.expressions if order else ()
    ordering = tuple((_term(_by_number(key.this, query), scope), bool(key.args.get("desc"))) for key in keys)
    return ordering, bool(query.args.get("limit"))


def _by_number(item: exp.Expr, query: exp.Expr) -> exp.Expr:
    """`ORDER BY 2` means the second selected item."""
    selected = getattr(query, "selects", ())
    return (
        selected[int(item.name) - 1]
        if item.is_int and item.name.isdigit() and 0 < int(item.name) <= len(selected)
        else item
    )


def _conditions(node: exp.Expr, scope: _Scope) -> Hashable:
    """The conditions in any order, and which of AND and OR join them."""
    parts = list(_flatten(node))
    conditions = _bag(_term(part, scope) for part in parts if not isinstance(part, exp.Connector))
    return conditions, frozenset(part.key for part in parts if isinstance(part, exp.Connector))


def _flatten(node: exp.Expr) -> Iterator[exp.Expr]:
    yield (node := node.unnest())
    if isinstance(node, exp.Connector):
        yield from _flatten(node.this)
        yield from _flatten(node.expression)


def _term(node: exp.Expr, scope: _Scope) -> Hashable:
    if node.is_star and not isinstance(node, exp.Query):
        return "*"
    if isinstance(node, exp.Column):
        return scope.resolve(node)
    if isinstance(node, exp.Literal):
        return _VALUE
    if isinstance(node, exp.Query):
        return _query(node, scope)
    if isinstance(node, exp.Paren | exp.Alias):
        return _term(node.this, scope)
    if isinstance(node, exp.Distinct) and len(node.expressions) == 1:
        return _term(node.expressions[0], scope)
    term: tuple[Hashable, ...]
    if isinstance(node, _COMPARISONS):
        # Whatever stands on the right is a value, unless it is a query.
        right = (part.unnest() for part in node.iter_expressions() if part is not node.this)
        term = (
            node.key,
            _term(node.this, scope),
            *(_query(part, scope) for part in right if isinstance(part, exp.Query)),
        )
    else:
        name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
        term = name, *(_term(part, scope) for part in node.iter_expressions())
    return ("not", term) if node.args.get("negate") else term
