"""Turns Python lambdas into parameterised SQL, and runs them on sqlite3. Run it: python examples/sql_predicates.py"""

import sqlite3
from collections.abc import Callable
from typing import Any

import fastsite as fs
from fastsite import expr as E

Predicate = Callable[[Any], object]
OPERATORS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "IS", "ne": "IS NOT", "is_": "IS", "is_not": "IS NOT"}
OPERATORS |= {"add": "+", "sub": "-", "mul": "*", "and_also": "AND", "or_else": "OR"}


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def to_sql(predicate: Predicate) -> tuple[str, list[Any]]:
    """The text of a condition on the columns of one row, and the values for its placeholders."""
    tree = fs.quote(predicate, positions=False)
    (row,) = tree.parameters
    values = []

    def uses_row(node: E.Node) -> bool:
        return row in E.free_variables(node)

    def evaluate(node: E.Node) -> Any:
        # The tree shares the lambda's closure and globals, so any part of it can run on its own.
        return fs.compile(node)()

    def placeholder(value: object) -> str:
        values.append(value)
        return "?"

    def sql(node: E.Node) -> str:
        if not uses_row(node):
            return placeholder(evaluate(node))
        match node:
            case E.Member(owner, column) if owner is row:
                return identifier(column)
            case E.Binary(op, left, right) | E.Logical(op, left, right) if op in OPERATORS:
                return f"({sql(left)} {OPERATORS[op]} {sql(right)})"
            case E.Chain(ops, operands):
                return f"({' AND '.join(map(sql, map(E.Binary, ops, operands, operands[1:])))})"
            case E.Unary("not_", operand):
                return f"(NOT {sql(operand)})"
            case E.In(item, options) if not uses_row(options) and not isinstance(found := evaluate(options), str):
                return f"({sql(item)} IN ({', '.join(map(placeholder, found))}))"
            case E.In(part, text):
                return f"(instr({sql(text)}, {sql(part)}) > 0)"
            case E.Call(E.Member(text, "startswith"), (prefix,)):
                return f"(instr({sql(text)}, {sql(prefix)}) = 1)"
            case E.Call(E.Global("len"), (text,)):
                return f"length({sql(text)})"
        raise ValueError(f"SQL has nothing for `{node}`")

    return sql(tree.body), values


def where(connection: sqlite3.Connection, table: str, predicate: Predicate) -> list[Any]:
    condition, values = to_sql(predicate)
    return connection.execute(f"SELECT * FROM {identifier(table)} WHERE {condition}", values).fetchall()


PEOPLE = [("Ada", 36, "London"), ("Alan", 41, "Wilmslow"), ("Grace", 85, "Arlington"), ("Évariste", 20, "Paris")]


def database() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE people (name TEXT, age INTEGER, city TEXT)")
    connection.executemany("INSERT INTO people VALUES (?, ?, ?)", PEOPLE)
    return connection


def main() -> None:
    connection, retirement, cities = database(), 65, ["Paris", "London"]
    for predicate in (
        lambda p: p.age > 30 and p.name.startswith("A"),
        lambda p: 21 <= p.age < retirement - 25,
        lambda p: p.city not in cities or len(p.name) > 5,
    ):
        print(*to_sql(predicate))
        print("   ", [name for name, *_ in where(connection, "people", predicate)])
    connection.close()


if __name__ == "__main__":
    main()
