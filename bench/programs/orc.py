"""With one path, the peer: reads an ORC file on one thread. With two, rewrites a Parquet file as ORC."""
import json
import os
import sys

import pyarrow
import pyarrow.orc

if len(sys.argv) == 2:
    pyarrow.set_cpu_count(1)
    rows = pyarrow.orc.read_table(sys.argv[1]).num_rows
    with open(os.environ["BENCH_REPORT"], "a") as report:
        print(json.dumps({"counts": {"rows": rows}}), file=report)
else:
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(sys.argv[1])
    pyarrow.orc.write_table(table, sys.argv[2], compression="zlib", dictionary_key_size_threshold=0.8)
