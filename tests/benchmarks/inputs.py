"""Compare XML input with xmltodict's streaming mode, and CSV input with Miller (mlr) and DuckDB."""

import argparse
import csv
import shutil
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

from measure import (
    DATA_DIRECTORY,
    SPLITWRIGHT,
    measure_command,
    measure_interleaved,
    print_header,
    print_row,
    write_config,
)

ENTRY_TEMPLATE = """\
      <Ntry>
        <NtryRef>{number}</NtryRef>
        <Amt Ccy="EUR">{amount:.2f}</Amt>
        <CdtDbtInd>{direction}</CdtDbtInd>
        <Sts>BOOK</Sts>
        <BookgDt><Dt>2026-05-04</Dt></BookgDt>
        <NtryDtls>
          <TxDtls>
            <Refs><EndToEndId>INV-{number}</EndToEndId></Refs>
            <RltdPties><Dbtr><Nm>Müller &amp; Söhne {number}</Nm></Dbtr></RltdPties>
            <RmtInf>{remarks}</RmtInf>
          </TxDtls>
        </NtryDtls>
      </Ntry>
"""
ENTRIES = {"type": "payloads", "path": "Document.BkToCstmrStmt.Stmt.Ntry", "unwrap_single": True}
# Each peer writes the same JSON Lines to standard output, or to the file that is its last argument.
XMLTODICT_SCRIPT = """
import sys, orjson, xmltodict
def write_entry(path, item):
    if path[-1][0] == "Ntry":
        output.write(orjson.dumps(item) + b"\\n")
    return True
with open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as output:
    xmltodict.parse(source, item_depth=4, item_callback=write_entry)
"""
DUCKDB_SCRIPT = """
import sys, duckdb
duckdb.sql(f"COPY (FROM read_csv('{sys.argv[1]}', all_varchar = true, nullstr = '-')) TO '{sys.argv[2]}' (FORMAT json)")
"""


def write_statement(file, size):
    random = Random(1)
    file.write('<?xml version="1.0"?>\n<Document>\n  <BkToCstmrStmt>\n    <Stmt>\n      <Id>S-1</Id>\n')
    for number in count():
        remarks = f"<Ustrd>Invoice {number}</Ustrd>" * random.randint(1, 2)
        direction = random.choice(["CRDT", "DBIT"])
        file.write(
            ENTRY_TEMPLATE.format(number=number, amount=random.random() * 999, direction=direction, remarks=remarks)
        )
        if number % 100 == 0 and file.tell() > size:
            break
    file.write("    </Stmt>\n  </BkToCstmrStmt>\n</Document>\n")


def write_order_lines(file, size):
    random, writer = Random(1), csv.writer(file)
    writer.writerow(["order", "created", "customer", "email", "country", "sku", "title", "quantity", "price", "note"])
    for number in count():
        order = number // 3
        customer = [f"Customer {order}", f"c{order}@example.com", random.choice(["DE", "FR"])]
        product = [f"SKU-{random.randrange(9999)}", random.choice(["Mug, blue", "Größe M shirt", "Desk lamp"])]
        amounts = [random.randrange(9), f"{random.random() * 99:.2f}"]
        writer.writerow([order, "2026-05-04T10:11:12Z", *customer, *product, *amounts, random.choice(["", "gift"])])
        if number % 100 == 0 and file.tell() > size:
            break


def get_input_file(directory, extension, megabytes):
    path = directory / f"input-{megabytes}.{extension}"
    if not path.exists():
        directory.mkdir(parents=True, exist_ok=True)
        with (partial_path := path.with_suffix(".partial")).open("w", encoding="utf-8", newline="") as file:
            {"xml": write_statement, "csv": write_order_lines}[extension](file, megabytes * 1_000_000)
        partial_path.rename(path)
    return path


def compare_readers(source, directory, repeats, *, alone):
    output = directory / "out.jsonl"
    if source.suffix == ".xml":
        steps, peers = [ENTRIES], {"xmltodict": [sys.executable, "-c", XMLTODICT_SCRIPT, source, output]}
    else:
        steps = [{"type": "map", "keep_others": True, "fields": [{"from": "order"}]}]
        peers = {"DuckDB": [sys.executable, "-c", DUCKDB_SCRIPT, source, output]}
        peers |= {"Miller": ["mlr", "--icsv", "--ojsonl", "--infer-none", "cat", source]} if shutil.which("mlr") else {}
    commands = [[SPLITWRIGHT, "run", write_config(directory, steps), source], *([] if alone else peers.values())]
    own, *others = measure_interleaved(
        repeats, *(partial(measure_command, command, stdout_path=output) for command in commands)
    )
    for name, peer in zip(peers, others or ["-"], strict=False):
        print_row(source.name, own, *(["-"] * 3 if alone else [name, peer, f"{peer.seconds / own.seconds:.1f}"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["xml", "csv"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 200], metavar="MB")
    parser.add_argument("--alone", action="store_true", help="do not run the other tools")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--data", type=Path, default=DATA_DIRECTORY, help="the directory in which generated inputs are cached"
    )
    options = parser.parse_args()
    print_header("To JSON Lines", "Splitwright: wall, CPU, memory", "Peer", "Wall, CPU, memory", "Times as fast")
    with tempfile.TemporaryDirectory() as temporary_directory:
        for input_format in [options.only] if options.only else ["xml", "csv"]:
            for size in options.sizes:
                input_file = get_input_file(options.data, input_format, size)
                compare_readers(input_file, Path(temporary_directory), options.repeats, alone=options.alone)
