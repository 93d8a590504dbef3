"""The peer: Spark streams a folder to Parquet, or writes it to a table through JDBC. Its argument is a job, as JSON."""
import json
import os
import sys
import time

from pyspark.sql import SparkSession

job = json.loads(sys.argv[1])
spark = SparkSession.builder.getOrCreate()


def read(reader):
    return reader.schema(job["schema"]).options(**job["options"]).format(job["format"]).load(job["input"])


def load(name):
    if "jdbc" in job:
        read(spark.read).write.format("jdbc").options(**job["jdbc"], dbtable=name).mode("append").save()
    else:
        writer = read(spark.readStream).writeStream.option("checkpointLocation", f"{job['output']}/{name}-checkpoint")
        writer.trigger(availableNow=True).start(f"{job['output']}/{name}", format="parquet").awaitTermination()


def jvm_cpu_seconds():
    with open(f"/proc/{os.getppid()}/stat") as stat:
        return sum(map(int, stat.read().split()[13:15])) / os.sysconf("SC_CLK_TCK")


if job["isWarm"]:
    load("warm_up")
    started, cpu = time.monotonic(), jvm_cpu_seconds()
    load("t")
    timed = {"seconds": time.monotonic() - started, "cpuSeconds": jvm_cpu_seconds() - cpu}
    with open(os.environ["BENCH_REPORT"], "a") as report:
        print(json.dumps({"timed": timed}), file=report)
else:
    load("t")
spark.stop()
