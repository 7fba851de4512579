"""Judges predicted queries through Python's sqlite3, sharing nothing with the verifier.

Reads [{"schema", "query", "predictions"}] as JSON, and prints {"version", "verdicts"} with a list for each.
"""

import json
import re
import sqlite3
import sys
from collections import Counter
from functools import cache


@cache
def database(schema: str) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    connection.executescript(schema)
    connection.execute("PRAGMA query_only = ON")
    return connection


def orders(query: str) -> bool:
    """Whether an ORDER BY is left once strings and everything in parentheses are taken out."""
    outer = re.sub(r"'[^']*'|\"[^\"]*\"", " ", query)
    removed = 1
    while removed:
        outer, removed = re.subn(r"\([^()]*\)", " ", outer)
    return re.search(r"\border\s+by\b", outer, re.IGNORECASE) is not None


def matches(schema: str, query: str, prediction: str) -> bool:
    expected = database(schema).execute(query).fetchall()
    try:
        rows = database(schema).execute(prediction).fetchall()
    except sqlite3.Error:
        return False
    return rows == expected if orders(query) else Counter(rows) == Counter(expected)


def main() -> None:
    verdicts = [
        [matches(row["schema"], row["query"], prediction) for prediction in row["predictions"]]
        for row in json.load(sys.stdin)
    ]
    json.dump({"version": sqlite3.sqlite_version, "verdicts": verdicts}, sys.stdout)


if __name__ == "__main__":
    main()
