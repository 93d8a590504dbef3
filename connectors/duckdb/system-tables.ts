import {
  BIGINT,
  DOUBLE,
  DuckDBTableFunction,
  type DuckDBType,
  type DuckDBValue,
  LIST,
  listValue,
  TIMESTAMP,
  timestampValue,
  VARCHAR,
} from '@duckdb/node-api';
import type { Connection } from './connection.ts';
import { OWN } from './schema.ts';

type Cell = string | number | readonly string[] | null | undefined;

const TYPES = {
  text: { type: VARCHAR, value: (cell: Cell) => cell as string },
  count: { type: BIGINT, value: (cell: Cell) => BigInt(cell as number) },
  number: { type: DOUBLE, value: (cell: Cell) => cell as number },
  /** From milliseconds since 1970. */
  time: { type: TIMESTAMP, value: (cell: Cell) => timestampValue(BigInt(Math.round((cell as number) * 1000))) },
  texts: { type: LIST(VARCHAR), value: (cell: Cell) => listValue(cell as string[]) },
} satisfies Record<string, { type: DuckDBType; value(cell: Cell): DuckDBValue }>;

/** A table in `sys` whose rows are made when it is queried. */
export interface SystemTable {
  readonly name: string;
  readonly columns: Readonly<Record<string, keyof typeof TYPES>>;
  rows(): Readonly<Record<string, Cell>>[];
}

const CHUNK_ROWS = 2048;

const ERRORS = `
  CREATE VIEW sys.main.pipeline_errors AS
  SELECT pipelines.database_name, pipelines.name AS pipeline_name, source_name, record_number, column_name, error_message,
    decode(raw, 'replace') AS raw, rejects.raw AS raw_bytes, position, blocking, created_at
  FROM ${OWN}.rejects JOIN ${OWN}.pipelines ON pipelines.id = rejects.pipeline_id ORDER BY rejects.rowid`;

const EVENTS = `
  CREATE VIEW sys.main.pipeline_events AS
  SELECT pipelines.database_name, pipelines.name AS pipeline_name, event_type, source_name,
    old_position AS old_offset, new_position AS new_offset, created_at AS event_timestamp
  FROM ${OWN}.events JOIN ${OWN}.pipelines ON pipelines.id = events.pipeline_id ORDER BY events.rowid`;

export async function createSystemTables(connection: Connection, tables: readonly SystemTable[]): Promise<void> {
  for (const table of tables) connection.raw.registerTableFunction(functionOf(table));
  await connection.run(
    [ERRORS, EVENTS, ...tables.map(({ name }) => `CREATE VIEW sys.main.${name} AS FROM _penstock_${name}()`)].join(';'),
  );
}

function functionOf(table: SystemTable): DuckDBTableFunction {
  const columns = Object.entries(table.columns);
  return DuckDBTableFunction.create({
    name: `_penstock_${table.name}`,
    bindFunction(info) {
      for (const [name, kind] of columns) info.addResultColumn(name, TYPES[kind].type);
    },
    initFunction: (info) => info.setInitData({ rows: table.rows(), next: 0 }),
    mainFunction(info, chunk) {
      const scan = info.initData as { rows: ReturnType<SystemTable['rows']>; next: number };
      const rows = scan.rows.slice(scan.next, scan.next + CHUNK_ROWS);
      scan.next += rows.length;
      if (rows.length === 0) chunk.rowCount = 0;
      else
        chunk.setRows(
          rows.map((row) => columns.map(([name, kind]) => (row[name] == null ? null : TYPES[kind].value(row[name])))),
        );
    },
  });
}
