"""The benchmark jobs as ClickHouse and DuckDB queries.

Both are given the schema of only the fields that a job needs, and may reorder rows. Which of several equivalent queries
is fastest depends on the input and the machine, so each job has named variants, and compare.py times them all.
"""

import sys
from typing import NamedTuple

from peers import ITEM_KEYS, ORDER_KEYS

DATABASES = ("clickhouse", "duckdb")
CLICKHOUSE_TYPES = {int: "Int64", float: "Float64", bool: "Bool", str: "String"}
CLICKHOUSE_SETTINGS = "output_format_json_quote_64bit_integers = 0, format_csv_null_representation = ''"
DUCKDB_TYPES = {int: "BIGINT", float: "DOUBLE", bool: "BOOL", str: "TEXT"}
DUCKDB_RAW_FORMAT = "csv, HEADER false, QUOTE '', ESCAPE ''"
UNPACKED_MESSAGE = """concat('{"body":', body, ',"line_items":', line_items, ',"counts":', counts, '}')"""


class Column(NamedTuple):
    """A scalar that is reached through objects only. Only a string may be absent, which gives an empty cell."""

    path: tuple[str, ...]
    value_type: type

    @property
    def name(self):
        return ".".join(self.path)


def format_schema(columns, type_names, struct_keyword, depth=0):
    """Return the SQL type of each top-level key: a.b as an int gives {"a": 'STRUCT("b" BIGINT)'}."""
    schema = {}
    for key in dict.fromkeys(column.path[depth] for column in columns):
        children = [column for column in columns if column.path[depth] == key]
        if len(children[0].path) == depth + 1:
            schema[key] = type_names[children[0].value_type]
        else:
            members = format_schema(children, type_names, struct_keyword, depth + 1)
            schema[key] = f"{struct_keyword}({format_members(members)})"
    return schema


def format_members(schema):
    return ", ".join(f'"{key}" {sql_type}' for key, sql_type in schema.items())


def format_row_columns(item_alias):
    order_columns = [f'{key} AS "order.{key}"' for key in ORDER_KEYS]
    return ", ".join([*order_columns, *(f'{item_alias}.{key} AS "line.{key}"' for key in ITEM_KEYS)])


def build_clickhouse_variants(projection, source, schema, suffix=""):
    """Return one SELECT for each of ClickHouse's JSON parsers: its input format, and simdjson in JSONExtract."""
    members = format_members(schema)
    fields = ", ".join(f'record."{key}" AS "{key}"' for key in schema)
    records = f"SELECT JSONExtract(line, 'Tuple({members})') AS record FROM file('{source}', LineAsString)"
    tables = {
        "JSONEachRow": f"file('{source}', JSONEachRow, '{members}')",
        "JSONExtract": f"(SELECT {fields} FROM ({records}))",
    }
    return {variant: f"SELECT {projection} FROM {table} {suffix}" for variant, table in tables.items()}


def build_clickhouse_order_queries(job_name, source):
    """Return the variants of a job on orders, and their output format."""
    # A String takes a nested value as its JSON text, which is what a CSV cell needs. JSON output needs the types.
    customer, tags, taxes = "String", "String", "String"
    if job_name != "csv":
        customer, tags = "Tuple(id Int64, name String, country String)", "Array(String)"
        taxes = "Array(Tuple(title String, rate Float64))"
    item = f"id Int64, sku String, title String, quantity Int32, price Float64, taxable Bool, tax_lines {taxes}"
    types = ["Int64", "String", "String", "String", "Float64", "Bool", "Nullable(String)", customer, tags]
    schema = dict(zip(ORDER_KEYS, types, strict=True)) | {"line_items": f"Array(Tuple({item}))"}
    join_items = "ARRAY JOIN line_items AS item"
    match job_name:
        case "payloads":
            document = f"file('{source}', RawBLOB, 'json String')"
            return {"": f"SELECT arrayJoin(JSONExtractArrayRaw(json, 'orders')) FROM {document}"}, "TSVRaw"
        case "messages":
            return build_clickhouse_variants("*", source, schema, "ARRAY JOIN line_items"), "JSONEachRow"
        case "rows" | "csv":
            variants = build_clickhouse_variants(format_row_columns("item"), source, schema, join_items)
            return variants, "CSVWithNames" if job_name == "csv" else "JSONEachRow"
        case "three":
            schema = {"id": "Int64", "line_items": "Array(Tuple(sku String, price Float64))"}
            projection = 'id AS "order.id", item.sku AS sku, item.price AS price'
            return build_clickhouse_variants(projection, source, schema, join_items), "CSVWithNames"
        case "filter":
            condition = "JSONExtractString(line, 'customer', 'country') = 'CA'"
            return {"": f"SELECT line FROM file('{source}', LineAsString) WHERE {condition}"}, "TSVRaw"
        case "unpack":
            schema = dict.fromkeys(["body", "line_items", "counts"], "String")
            return build_clickhouse_variants(UNPACKED_MESSAGE, source, schema, "WHERE isValidJSON(body)"), "TSVRaw"
        case "map":
            schema = {"id": "Int64", "email": "String", "note": "String", "customer": "Tuple(country String)"}
            schema["line_items"] = "Array(Tuple(sku String))"
            buyer = "CAST((email, customer.country), 'Tuple(email String, country String)')"
            projection = f"id, {buyer} AS buyer, line_items.sku AS skus, note, 'north' AS shop"
            return build_clickhouse_variants(projection, source, schema), "JSONEachRow"
    raise ValueError(f"job_name={job_name!r} has no ClickHouse query")


def format_duckdb_table(source, schema):
    return f"read_json('{source}', format='newline_delimited', columns={schema})"


def build_duckdb_order_queries(job_name, source):
    """Return the variants of a job on orders, and their output format."""
    item = "id BIGINT, sku TEXT, title TEXT, quantity INT, price DOUBLE, taxable BOOL, tax_lines JSON"
    types = ["BIGINT", "TEXT", "TEXT", "TEXT", "DOUBLE", "BOOL", "TEXT", "JSON", "JSON"]
    schema = dict(zip(ORDER_KEYS, types, strict=True))
    match job_name:
        case "payloads":
            orders = f"SELECT unnest(json_extract(content, '$.orders[*]')) FROM read_text('{source}')"
            return {"": orders}, DUCKDB_RAW_FORMAT
        case "messages":
            table = format_duckdb_table(source, schema | {"line_items": "JSON[]"})
            return {"": f"SELECT * REPLACE (unnest(line_items) AS line_items) FROM {table}"}, "json"
        case "rows" | "csv":
            table = format_duckdb_table(source, schema | {"line_items": f"STRUCT({item})[]"})
            items = f"(SELECT * EXCLUDE line_items, unnest(line_items) AS item FROM {table})"
            return {"": f"SELECT {format_row_columns('item')} FROM {items}"}, "csv" if job_name == "csv" else "json"
        case "three":
            table = format_duckdb_table(source, {"id": "BIGINT", "line_items": "STRUCT(sku TEXT, price DOUBLE)[]"})
            return {"": f'SELECT id AS "order.id", unnest(line_items, recursive := true) FROM {table}'}, "csv"
        case "filter":
            # JSON cannot contain a raw control character, so with that delimiter each line is one cell.
            dialect = "header=false, delim=chr(1), quote='', escape='', auto_detect=false"
            tables = {
                "read_json": f"read_ndjson_objects('{source}')",
                "read_csv": f"read_csv('{source}', columns={{'json': 'TEXT'}}, {dialect})",
            }
            condition = "(json ->> '$.customer.country') = 'CA'"
            return {variant: f"FROM {table} WHERE {condition}" for variant, table in tables.items()}, DUCKDB_RAW_FORMAT
        case "unpack":
            table = format_duckdb_table(source, {"body": "TEXT", "line_items": "JSON", "counts": "JSON"})
            return {"": f"SELECT {UNPACKED_MESSAGE} FROM {table} WHERE json_valid(body)"}, DUCKDB_RAW_FORMAT
        case "map":
            schema = {"id": "BIGINT", "email": "TEXT", "note": "TEXT", "customer": "STRUCT(country TEXT)"}
            table = format_duckdb_table(source, schema | {"line_items": "STRUCT(sku TEXT)[]"})
            buyer, skus = "{'email': email, 'country': customer.country}", "[item.sku FOR item IN line_items]"
            projection = f"id, {buyer} AS buyer, {skus} AS skus, coalesce(note, '') AS note, 'north' AS shop"
            return {"": f"SELECT {projection} FROM {table}"}, "json"
    raise ValueError(f"job_name={job_name!r} has no DuckDB query")


def build_clickhouse_commands(queries, output_format, output):
    script = "import sys, chdb; chdb.query(sys.argv[1])"
    destination = f"INTO OUTFILE '{output}' TRUNCATE FORMAT {output_format} SETTINGS {CLICKHOUSE_SETTINGS}"
    return {variant: [sys.executable, "-c", script, f"{query} {destination}"] for variant, query in queries.items()}


def build_duckdb_commands(queries, output_format, output):
    """Return two commands for each query: one that preserves the row order, and one that need not."""
    script = "import sys, duckdb; duckdb.execute(sys.argv[1])"
    commands = {}
    for variant, query in queries.items():
        for ordering, is_ordered in (("ordered", True), ("unordered", False)):
            sql = f"SET preserve_insertion_order = {is_ordered}; COPY ({query}) TO '{output}' (FORMAT {output_format})"
            commands[f"{variant} {ordering}".strip()] = [sys.executable, "-c", script, sql]
    return commands


def build_order_commands(database, job_name, source, output):
    """Return a command for each variant of a job on orders, by variant name."""
    if database == "clickhouse":
        return build_clickhouse_commands(*build_clickhouse_order_queries(job_name, source), output)
    return build_duckdb_commands(*build_duckdb_order_queries(job_name, source), output)


def build_column_commands(database, columns, source, output):
    """Return a command for each variant of writing `columns` of JSON Lines to CSV, by variant name."""
    projection = ", ".join(".".join(f'"{key}"' for key in column.path) for column in columns)
    if database == "clickhouse":
        queries = build_clickhouse_variants(projection, source, format_schema(columns, CLICKHOUSE_TYPES, "Tuple"))
        return build_clickhouse_commands(queries, "CSVWithNames", output)
    table = format_duckdb_table(source, format_schema(columns, DUCKDB_TYPES, "STRUCT"))
    return build_duckdb_commands({"": f"SELECT {projection} FROM {table}"}, "csv", output)
