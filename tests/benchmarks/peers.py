"""The jobs of compare.py for Polars and an orjson loop (`peers.py PEER JOB INPUT OUTPUT`), and for jq and jaq.

Polars is given the schema, so that it does not sample the input. queries.py has the jobs for the databases.
"""

import sys

ORDER_KEYS = ["id", "email", "created_at", "currency", "total", "paid", "note", "customer", "tags"]
ITEM_KEYS = ["id", "sku", "title", "quantity", "price", "taxable", "tax_lines"]

_ROW = ", ".join([*(f'"order.{key}": $o.{key}' for key in ORDER_KEYS), *(f'"line.{key}": .{key}' for key in ITEM_KEYS)])
_ORDER_CELLS = ".id, .email, .created_at, .currency, .total, .paid, .note, (.customer | tojson), (.tags | tojson)"
_ITEM_CELLS = ".id, .sku, .title, .quantity, .price, .taxable, (.tax_lines | tojson)"
_BUYER = "{email, country: .customer.country}"
JQ_ARGUMENTS = {
    "payloads": ["-c", ".orders[]"],
    "messages": ["-c", ". + {line_items: .line_items[]}"],
    "rows": ["-c", f". as $o | .line_items[] | {{{_ROW}}}"],
    "csv": ["-r", f"[{_ORDER_CELLS}] as $o | .line_items[] | $o + [{_ITEM_CELLS}] | @csv"],
    "three": ["-r", ".id as $id | .line_items[] | [$id, .sku, .price] | @csv"],
    "tweets": ["-r", "[.id_str, .text, .retweeted_status.user.screen_name] | @csv"],
    "filter": ["-c", 'select(.customer.country == "CA")'],
    "unpack": ["-c", ".body |= fromjson"],
    "map": ["-c", f'{{id, buyer: {_BUYER}, skus: [.line_items[].sku], note: (.note // ""), shop: "north"}}'],
}
"""For jq and jaq. Their CSV has no header. They read `id_str`, since jq before 1.7 rounds large integers."""


def run_polars(job, source, output):
    import polars as pl

    taxes = pl.List(pl.Struct({"title": pl.String, "rate": pl.Float64}))
    item_types = [pl.Int64, pl.String, pl.String, pl.Int64, pl.Float64, pl.Boolean, taxes]
    customer = pl.Struct({"id": pl.Int64, "name": pl.String, "country": pl.String})
    types = [pl.Int64, *[pl.String] * 3, pl.Float64, pl.Boolean, pl.String, customer, pl.List(pl.String)]
    schema = dict(zip(ORDER_KEYS, types, strict=True))
    schema["line_items"] = pl.List(pl.Struct(dict(zip(ITEM_KEYS, item_types, strict=True))))
    if job == "payloads":
        orders = pl.read_json(source, schema={"orders": pl.List(pl.Struct(schema))})
        orders.explode("orders").unnest("orders").write_ndjson(output)
        return

    if job == "three":
        schema = {"id": pl.Int64, "line_items": pl.List(pl.Struct({"sku": pl.String, "price": pl.Float64}))}
        frame = pl.scan_ndjson(source, schema=schema).rename({"id": "order.id"})
        frame.explode("line_items").unnest("line_items").sink_csv(output)
        return

    if job == "tweets":
        retweet = pl.Struct({"user": pl.Struct({"screen_name": pl.String})})
        frame = pl.scan_ndjson(source, schema={"id": pl.Int64, "text": pl.String, "retweeted_status": retweet})
        author = pl.col("retweeted_status").struct.field("user").struct.field("screen_name")
        frame.select("id", "text", author).sink_csv(output)
        return

    country = pl.col("customer").struct.field("country")
    if job == "filter":
        pl.scan_ndjson(source, schema=schema).filter(country == "CA").sink_ndjson(output)
        return

    if job == "unpack":
        queued = {"body": pl.String, "line_items": schema.pop("line_items"), "counts": pl.List(pl.Int64)}
        body = pl.col("body").str.json_decode(pl.Struct(schema))
        pl.scan_ndjson(source, schema=queued).with_columns(body).sink_ndjson(output)
        return

    if job == "map":
        frame = pl.scan_ndjson(source, schema=schema | {"line_items": pl.List(pl.Struct({"sku": pl.String}))})
        skus = pl.col("line_items").list.eval(pl.element().struct.field("sku"))
        note = pl.col("note").fill_null("")
        frame = frame.select("id", buyer=pl.struct("email", country), skus=skus, note=note, shop=pl.lit("north"))
        frame.sink_ndjson(output)
        return

    def as_json(column):
        return pl.struct(column.alias("v")).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")

    frame = pl.scan_ndjson(source, schema=schema)
    if job == "csv":
        frame = frame.with_columns(customer=pl.col("customer").struct.json_encode(), tags=as_json(pl.col("tags")))
    frame = frame.explode("line_items")
    if job != "messages":
        item_columns = (pl.col("line_items").struct.field(key).alias(f"line.{key}") for key in ITEM_KEYS)
        frame = frame.select(pl.col(ORDER_KEYS).name.prefix("order."), *item_columns)
    if job == "csv":
        frame.with_columns(as_json(pl.col("line.tax_lines")).alias("line.tax_lines")).sink_csv(output)
    else:
        frame.sink_ndjson(output)


def run_orjson(job, source, output):
    import csv
    import gc
    from pathlib import Path

    from orjson import OPT_APPEND_NEWLINE, dumps, loads

    gc.disable()
    order_names, item_names = [f"order.{key}" for key in ORDER_KEYS], [f"line.{key}" for key in ITEM_KEYS]
    is_csv = job in ("csv", "three", "tweets")
    text_mode = {"mode": "w", "newline": "", "encoding": "utf-8"} if is_csv else {"mode": "wb"}
    with Path(source).open("rb") as lines, Path(output).open(buffering=1 << 20, **text_mode) as file:
        write = file.write
        if job == "payloads":
            for order in loads(lines.read())["orders"]:
                write(dumps(order, option=OPT_APPEND_NEWLINE))
        elif job == "messages":
            for order in map(loads, lines):
                for item in order["line_items"]:
                    order["line_items"] = item
                    write(dumps(order, option=OPT_APPEND_NEWLINE))
        elif job == "rows":
            for order in map(loads, lines):
                row = dict(zip(order_names, order.values(), strict=False))
                for item in order["line_items"]:
                    row.update(zip(item_names, item.values(), strict=False))
                    write(dumps(row, option=OPT_APPEND_NEWLINE))
        elif job == "filter":
            file.writelines(line for line in lines if loads(line)["customer"]["country"] == "CA")
        elif job == "unpack":
            for message in map(loads, lines):
                message["body"] = loads(message["body"])
                write(dumps(message, option=OPT_APPEND_NEWLINE))
        elif job == "map":
            for order in map(loads, lines):
                reshaped = {
                    "id": order["id"],
                    "buyer": {"email": order["email"], "country": order["customer"]["country"]},
                    "skus": [item["sku"] for item in order["line_items"]],
                    "note": order["note"] or "",
                    "shop": "north",
                }
                write(dumps(reshaped, option=OPT_APPEND_NEWLINE))
        elif job == "tweets":
            write_row = csv.writer(file).writerow
            write_row(["id", "text", "screen_name"])
            for tweet in map(loads, lines):
                retweet = tweet.get("retweeted_status")
                write_row((tweet["id"], tweet["text"], retweet and retweet["user"]["screen_name"]))
        elif job == "three":
            writer = csv.writer(file)
            writer.writerow(["order.id", "sku", "price"])
            writer.writerows(
                (order["id"], item["sku"], item["price"]) for order in map(loads, lines) for item in order["line_items"]
            )
        else:
            write_row = csv.writer(file).writerow
            write_row(order_names + item_names)
            for order in map(loads, lines):
                *plain, customer, tags, items = order.values()
                plain += dumps(customer).decode(), dumps(tags).decode()
                for item in items:
                    *cells, taxes = item.values()
                    write_row([*plain, *cells, dumps(taxes).decode()])


if __name__ == "__main__":
    runners = {"polars": run_polars, "orjson": run_orjson}
    runners[sys.argv[1]](*sys.argv[2:])
