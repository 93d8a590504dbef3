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

export async function createSystemTables(connection: Connection, tables: readonly SystemTable[]): Promise<void> {
  for (const table of tables) connection.raw.registerTableFunction(functionOf(table));
  await connection.run(tables.map(({ name }) => `CREATE VIEW sys.main.${name} AS FROM _penstock_${name}()`).join(';'));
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
