import type { Connection } from '../../../connectors/duckdb/connection.ts';
import { OWN_SCHEMA } from '../../../connectors/duckdb/schema.ts';
import type { Warehouse } from '../../../connectors/duckdb/warehouse.ts';
import { type Location, StatementError } from '../../core/errors.ts';
import {
  CHANGING_FUNCTIONS,
  LISTINGS,
  OWN_FUNCTIONS,
  QUERY_NODES,
  REACHING_FUNCTIONS,
  TABLE_FUNCTIONS,
  TABLE_REFERENCES,
} from './allowed.ts';
import { type Definitions, definitionsOf, foldCase, type Relation } from './definitions.ts';
import { Denied } from './denied.ts';

/** The parts of DuckDB's parse tree that matter here. Only expressions have a `class`. */
interface Node {
  readonly class?: string;
  readonly type?: unknown;
  readonly function_name?: string;
  readonly function?: Node;
  readonly table_name?: string;
  readonly show_type?: string;
  readonly query?: Node;
  readonly from_table?: Node;
  readonly qualified_name?: { readonly path?: readonly string[] };
}

interface Parsed {
  readonly error_type?: string;
  readonly error_message?: string;
  readonly statements?: readonly Node[];
}

/** Where bare names are looked up. */
type Scope = Pick<Relation, 'database' | 'schema'>;

const ALWAYS_SEARCHED = ['system', 'temp'];
const VIEW_OPENING = /^CREATE (?:"[^"]*"|'[^']*'|[^"'])*? AS /;

/**
 * Looks at all that one query could reach, through views and macros too. It does not resolve
 * names as the binder does: everything that a name might mean must pass.
 */
export class Inspection {
  private readonly connection: Connection;
  private readonly definitions: Definitions;
  private readonly seen = new Set<string>();

  /** `version` is the catalog's when the connection's transaction began. */
  constructor(connection: Connection, warehouse: Warehouse, version: number | undefined) {
    this.connection = connection;
    this.definitions = definitionsOf(connection, warehouse, version);
  }

  async check(sql: string, at: Location): Promise<void> {
    const [[database, schema]] = await this.connection.rows<[string, string]>(
      'SELECT system.main.current_database(), system.main.current_schema()',
    );
    const parsed = await this.parse(sql);
    if (parsed.error_type === 'parser') throw new StatementError(parsed.error_message ?? 'syntax error', at);
    await this.visitQuery(parsed, { database: foldCase(database), schema: foldCase(schema) }, false);
  }

  private async parse(sql: string): Promise<Parsed> {
    // DuckDB would run only what is before it.
    if (sql.includes('\0')) throw new Denied('run SQL that has a NUL in it');
    const [[tree]] = await this.connection.rows<[string]>(
      'SELECT system.main.json_serialize_sql($1::VARCHAR, skip_null := true)',
      [sql],
    );
    // An infinite constant is written bare, which is not JSON.
    return JSON.parse(tree.replace(/"(?:[^"\\]|\\.)*"|-?Infinity|NaN/g, (token) => (token[0] === '"' ? token : '0')));
  }

  private async visitQuery({ statements }: Parsed, scope: Scope, isOurs: boolean): Promise<void> {
    if (statements?.length !== 1) throw new Denied('run this statement');
    await this.visit(statements[0], scope, isOurs);
  }

  /** Inside a system view, `isOurs`. */
  private async visit(node: Node, scope: Scope, isOurs: boolean): Promise<void> {
    const type = node.class === undefined && typeof node.type === 'string' ? node.type : '';
    if (type.endsWith('_NODE') && !QUERY_NODES.has(type)) throw new Denied('write');
    const isReference = (child: Node | undefined): boolean => !child || TABLE_REFERENCES.has(String(child.type));
    const { from_table, left, right } = node as Record<string, Node | undefined>;
    if (!isReference(from_table) || (type === 'JOIN' && ![left, right].every(isReference)))
      throw new Denied('run this statement');
    if (type === 'SHOW_REF' && !node.query && node.show_type !== 'SHOW_FROM' && !LISTINGS.has(node.table_name ?? ''))
      throw new Denied('show that. For a table, use DESCRIBE');
    if (type === 'BASE_TABLE') await this.visitRelation(node.qualified_name?.path ?? [''], scope, isOurs);
    if (type === 'TABLE_FUNCTION') await this.visitFunction(node.function?.function_name ?? '', true, scope);
    if (node.function_name !== undefined) await this.visitFunction(node.function_name, false, scope);
    for (const child of Object.values(node))
      if (typeof child === 'object' && child !== null) await this.visit(child, scope, isOurs);
  }

  private async visitRelation(written: readonly string[], scope: Scope, isOurs: boolean): Promise<void> {
    const path = written.map(foldCase);
    const namesakes = (await this.definitions.relations()).get(path.at(-1) ?? '') ?? [];
    // DuckDB reads a name that it does not find as a file's, if there is a dot in it.
    const mayBeFile = path.length > 1 || !/^[^./\\:]+$/.test(path[0]);
    if (mayBeFile && !namesakes.some((relation) => isSurelyFound(relation, path, scope)))
      throw new Denied(`read files, and there is no table ${written.join('.')}`);
    for (const relation of namesakes.filter((each) => mayBeMeant(each, path, scope))) {
      const { database, schema, view } = relation;
      if (schema === OWN_SCHEMA && !isOurs) throw new Denied(`read the tables of ${OWN_SCHEMA}`);
      if (view === null || !this.isNew(database, schema, view)) continue;
      await this.visitQuery(await this.parse(view.replace(VIEW_OPENING, '')), relation, database === 'sys');
    }
  }

  private async visitFunction(written: string, isTable: boolean, scope: Scope): Promise<void> {
    const name = foldCase(written);
    const namesakes = (await this.definitions.functions()).get(name) ?? [];
    for (const { kind, isConsistent, body } of namesakes) {
      if (kind.startsWith('table') !== isTable) continue;
      if (body !== null) {
        if (this.isNew(scope.database, scope.schema, body))
          await this.visitQuery(await this.parse(isTable ? body : `SELECT ${body}`), scope, false);
        continue;
      }
      const isAllowed = isTable
        ? TABLE_FUNCTIONS.has(name)
        : (isConsistent || CHANGING_FUNCTIONS.has(name)) && !REACHING_FUNCTIONS.test(name);
      if (!isAllowed && !OWN_FUNCTIONS.test(name)) throw new Denied(`call ${written}()`);
    }
    if (isTable && namesakes.length === 0 && !OWN_FUNCTIONS.test(name)) throw new Denied(`call ${written}()`);
  }

  private isNew(...definition: string[]): boolean {
    const { size } = this.seen;
    return this.seen.add(JSON.stringify(definition)).size > size;
  }
}

function isSurelyFound({ database, schema }: Relation, path: readonly string[], scope: Scope): boolean {
  if (path.length === 1) return database === scope.database && schema === scope.schema;
  if (path.length > 2) return path.length === 3 && database === path[0] && schema === path[1];
  const isSearched = database === scope.database || ALWAYS_SEARCHED.includes(database);
  return (schema === path[0] && isSearched) || (database === path[0] && schema === 'main');
}

/** Our own tables have common names, such as `events`, and are found bare only from their own schema. */
function mayBeMeant({ database, schema }: Relation, path: readonly string[], scope: Scope): boolean {
  const qualifiers = path.slice(0, -1);
  if (schema === OWN_SCHEMA && !qualifiers.includes(OWN_SCHEMA) && scope.schema !== OWN_SCHEMA) return false;
  return qualifiers.every((part) => part === database || part === schema);
}
