// The peer: opens a database file and runs one load, with nothing but DuckDB's native binding.
import duckdb from '@duckdb/node-bindings';

const [path, sql] = process.argv.slice(2);
const database = await duckdb.open(path);
const connection = await duckdb.connect(database);
await duckdb.query(connection, sql);
duckdb.disconnect_sync(connection);
duckdb.close_sync(database);
