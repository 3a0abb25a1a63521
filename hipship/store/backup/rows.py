"""Tables to and from JSON lines, one array a row, alike for SQLite and PostgreSQL.

Tables are reflected from the database, not taken from the models, which describe only the newest revision.
"""

import base64
import gzip
import json
from collections.abc import Callable, Collection
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hipship.store.backup.manifest import TableDump, table_path
from hipship.store.blobs import sha256_of

_FETCH_ROWS = 200  # Few, since one report can be megabytes.
_INSERT_BYTES = 1 << 20


def _reflect(connection: sa.Connection, names: Collection[str]) -> list[sa.Table]:
    """Each comes after those that it refers to."""
    metadata = sa.MetaData()
    metadata.reflect(connection, only=list(names))
    return [table for table in metadata.sorted_tables if table.name in names]


def dump_tables(connection: sa.Connection, names: Collection[str], folder: Path) -> dict[str, TableDump]:
    dumps = {}
    for table in _reflect(connection, names):
        # JSON travels as its text, which keeps a JSON null apart from SQL's.
        columns = [
            sa.cast(each, sa.Text) if isinstance(each.type, sa.JSON) else each for each in table.columns
        ]
        query = sa.select(*columns).order_by(*table.primary_key).execution_options(yield_per=_FETCH_ROWS)
        path, rows = table_path(folder, table.name), 0
        path.parent.mkdir(exist_ok=True)
        with (
            gzip.open(path, "wt", compresslevel=3, encoding="ascii") as file,
            connection.execute(query) as result,
        ):
            for row in result:
                file.write(json.dumps(tuple(row), default=_as_text) + "\n")
                rows += 1
        dumps[table.name] = TableDump(columns=table.columns.keys(), rows=rows, sha256=sha256_of(path))
    return dumps


def _as_text(value: object) -> str:
    if isinstance(value, datetime):  # SQLite holds UTC without saying so.
        return (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    raise TypeError(f"a backup cannot hold a {type(value).__name__}")


def _reader(column: sa.Column[Any]) -> Callable[[Any], Any]:
    if isinstance(column.type, sa.DateTime):
        return datetime.fromisoformat
    if isinstance(column.type, sa.Date):
        return date.fromisoformat
    if isinstance(column.type, sa.JSON):
        return str
    return base64.b64decode if column.type.python_type is bytes else lambda value: value


def load_tables(connection: sa.Connection, dumps: dict[str, TableDump], folder: Path) -> None:
    for table in _reflect(connection, dumps):
        columns = [table.columns[name] for name in dumps[table.name].columns]
        readers = [(column.name, _reader(column)) for column in columns]
        # Without its type, a JSON column takes the text as it is.
        plain = [
            sa.column(each.name, None if isinstance(each.type, sa.JSON) else each.type) for each in columns
        ]
        insert = sa.table(table.name, *plain).insert()
        with gzip.open(table_path(folder, table.name), "rb") as file:
            while lines := file.readlines(_INSERT_BYTES):
                batch = [
                    {
                        name: None if value is None else read(value)
                        for (name, read), value in zip(readers, json.loads(line), strict=True)
                    }
                    for line in lines
                ]
                connection.execute(insert, batch)
        if connection.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            quoted = connection.dialect.identifier_preparer.format_table(table)
            sequence = sa.func.pg_get_serial_sequence(quoted, serial.name)
            following = sa.func.coalesce(sa.func.max(serial), 0) + 1
            connection.execute(sa.select(sa.func.setval(sequence, following, False)))
