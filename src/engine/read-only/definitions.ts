import type { Connection } from '../../../connectors/duckdb/connection.ts';
import type { Warehouse } from '../../../connectors/duckdb/warehouse.ts';

/** A table or a view. Its names are folded. */
export interface Relation {
  readonly database: string;
  readonly schema: string;
  /** A view's CREATE statement. */
  readonly view: string | null;
}

export interface Callable {
  readonly kind: string;
  readonly isConsistent: boolean;
  /** A macro's. */
  readonly body: string | null;
}

type ByName<Item> = ReadonlyMap<string, readonly Item[]>;

/** The catalog as one transaction sees it. */
export interface Definitions {
  relations(): Promise<ByName<Relation>>;
  functions(): Promise<ByName<Callable>>;
}

/** Listing functions is slow, so the list is kept until a statement may have changed it. */
const lastListed = new WeakMap<Warehouse, { readonly version: number; readonly functions: ByName<Callable> }>();

/** As DuckDB compares names: only ASCII letters have a case. */
export function foldCase(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

function byName<Item>(items: readonly (readonly [string, Item])[]): ByName<Item> {
  const groups = new Map<string, Item[]>();
  for (const [name, item] of items) groups.set(foldCase(name), [...(groups.get(foldCase(name)) ?? []), item]);
  return groups;
}

async function listRelations(connection: Connection): Promise<ByName<Relation>> {
  const rows = await connection.rows<[string, string, string, string | null]>(
    `SELECT table_name, database_name, schema_name, NULL FROM system.main.duckdb_tables()
     UNION ALL SELECT view_name, database_name, schema_name, coalesce(sql, '') FROM system.main.duckdb_views()`,
  );
  return byName(
    rows.map(([name, database, schema, view]) => [
      name,
      { database: foldCase(database), schema: foldCase(schema), view },
    ]),
  );
}

async function listFunctions(connection: Connection): Promise<ByName<Callable>> {
  const rows = await connection.rows<[string, string, boolean, string | null]>(
    `SELECT DISTINCT function_name, function_type, function_type <> 'scalar' OR stability = 'CONSISTENT', macro_definition
     FROM system.main.duckdb_functions() WHERE function_type <> 'pragma'`,
  );
  return byName(rows.map(([name, kind, isConsistent, body]) => [name, { kind, isConsistent, body }]));
}

/** `version` is the catalog's when the connection's transaction began. */
export function definitionsOf(connection: Connection, warehouse: Warehouse, version: number | undefined): Definitions {
  let relations: Promise<ByName<Relation>> | undefined;
  let functions: ByName<Callable> | undefined;
  const definitions: Definitions = {
    relations() {
      relations ??= listRelations(connection);
      return relations;
    },
    async functions() {
      // This makes the transaction take its view of every database, which a later change cannot then enter.
      await definitions.relations();
      const isCurrent = version !== undefined && version === warehouse.changes.version;
      const last = lastListed.get(warehouse);
      functions ??= isCurrent && last?.version === version ? last.functions : await listFunctions(connection);
      if (isCurrent) lastListed.set(warehouse, { version, functions });
      return functions;
    },
  };
  return definitions;
}
