"""Reads a Delta table with code that is not Penstock's, and prints what it finds as JSON.

With deltalake where that is installed. Otherwise the log is replayed here, and pyarrow reads the files that it lists.
"""
import glob
import importlib.util
import json
import sys
from urllib.parse import unquote

import pyarrow as pa

PARTITION_TYPES = {"string": pa.string(), "date": pa.date32(), "integer": pa.int32()}


def by_deltalake(path):
    from deltalake import DeltaTable, QueryBuilder

    table = DeltaTable(path)
    rows = pa.table(QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all())
    return rows.to_pylist()


def read_parquet(path):
    from pyarrow.parquet import ParquetFile

    return ParquetFile(path).read()


def actions(path):
    log = f"{path}/_delta_log"
    first = 0
    for name in sorted(glob.glob(f"{log}/*.checkpoint.parquet"))[-1:]:
        first = int(name[len(log) + 1 :][:20]) + 1
        yield from read_parquet(name).to_pylist()
    for name in sorted(glob.glob(f"{log}/*.json")):
        if int(name[-25:-5]) >= first:
            yield from map(json.loads, open(name, encoding="utf8"))


def by_pyarrow(path):
    files, rows = {}, []
    for action in actions(path):
        if action.get("metaData"):
            types = {field["name"]: field["type"] for field in json.loads(action["metaData"]["schemaString"])["fields"]}
        if action.get("add"):
            files[action["add"]["path"]] = action["add"]
        if action.get("remove"):
            files.pop(action["remove"]["path"], None)
    for uri, add in files.items():
        table = read_parquet(f"{path}/{unquote(uri)}")
        assert table.num_rows == json.loads(add["stats"])["numRecords"]
        partition = {
            name: pa.scalar(text or None, pa.string()).cast(PARTITION_TYPES[types[name]]).as_py()
            for name, text in dict(add["partitionValues"]).items()
        }
        rows += [{**row, **partition} for row in table.to_pylist()]
    return rows


def exact(value):
    if isinstance(value, dict):
        return {name: exact(member) for name, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [exact(each) for each in value]
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)


read = by_deltalake if importlib.util.find_spec("deltalake") else by_pyarrow
print(json.dumps({"reader": read.__name__, "rows": exact(read(sys.argv[1]))}))
