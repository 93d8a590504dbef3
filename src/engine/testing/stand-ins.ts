import { DATABASE, DEFAULT_SCHEMA } from '../../../connectors/duckdb/schema.ts';
import { StatementError } from '../../core/errors.ts';
import { quoteName } from '../../core/sql-text.ts';
import type { ScriptParser } from '../../sql/script.ts';
import type { Statement, StatementOfKind } from '../../sql/statement.ts';
import { endOf, tokenize } from '../../sql/tokens.ts';

/** The statements about pipelines that a test runs. The others only show things, or move in the real source. */
const RUN: readonly Statement['kind'][] = [
  'create-database',
  'drop-database',
  'create-pipeline',
  'rename-pipeline',
  'drop-pipeline',
  'start-pipeline',
  'start-pipelines',
];
/** Warehouse statements that could lead out of the test's data directory. */
const OUTWARD =
  /^(ATTACH|INSTALL|FORCE|LOAD|EXPORT|IMPORT|SET\s+(\w+\s+)?auto\w+_extensions|CREATE\s+(OR\s+REPLACE\s+)?(\w+\s+)?SECRET)\b/i;
const PARTITIONING = /\bPARTITIONED\s+BY\s*\([^()]*\)\s*$/i;

/** Keeps a test's statements in its own warehouse: no connection is made, and each of their tables has one that stands in. */
export class StandIns {
  private readonly parser: ScriptParser;
  private readonly connections: ReadonlySet<string>;
  private readonly made = new Set<string>();

  /** `statements` are all that the test has, so that a script may make a connection's tables ahead of the connection. */
  constructor(parser: ScriptParser, statements: readonly Statement[]) {
    this.parser = parser;
    this.connections = new Set(
      statements.flatMap((each) =>
        each.kind === 'stage' && each.action === 'create' && each.type === 'connection'
          ? [each.name.name.toLowerCase()]
          : [],
      ),
    );
  }

  /** `pg.orders` and `pg.public.orders` are both the warehouse's `"pg.orders"`. Other names stay. */
  tableFor(name: readonly string[]): readonly string[] {
    if (name.length < 2 || !this.connections.has(name[0].toLowerCase())) return name;
    const parts = name.length === 3 && name[1].toLowerCase() === DEFAULT_SCHEMA ? name.toSpliced(1, 1) : name;
    return [DATABASE, DEFAULT_SCHEMA, parts.join('.')];
  }

  /** What is run in a statement's place. */
  statementsFor(statement: Statement): Statement[] {
    if (statement.kind === 'warehouse') return this.withinWarehouse(statement);
    if (statement.kind !== 'stage') return RUN.includes(statement.kind) ? [statement] : [];
    if (statement.action === 'truncate') return [statement];
    if (['copy', 'create-pipe', 'query'].includes(statement.action))
      throw new StatementError(
        'A test has fixtures for pipelines, and none for COPY INTO, a pipe or a query of a stage.',
        statement.at,
      );
    return [];
  }

  private withinWarehouse(statement: StatementOfKind<'warehouse'>): Statement[] {
    const { text, at, file, creation } = statement;
    if (OUTWARD.test(text))
      throw new StatementError('A test stays in its own warehouse, so it cannot run this statement.', at);
    if (file) return [];
    const table = creation?.type === 'TABLE' && this.tableFor(creation.name);
    if (!creation || !table || table === creation.name) return [statement];
    // The first definition holds, so a test's own script can give one for a table that the warehouse cannot make.
    if (this.made.has(String(table).toLowerCase())) return [];
    this.made.add(String(table).toLowerCase());
    const sql = `CREATE TABLE ${table.map(quoteName).join('.')} ${forWarehouse(creation.body)}`;
    return this.parser.parse(sql).map((each) => ({ ...each, at }));
  }
}

/** A table's definition without Delta's partitions, and with JSON for PostgreSQL's JSONB. */
function forWarehouse(body: string): string {
  return tokenize(body)
    .filter(({ image }) => image.toUpperCase() === 'JSONB')
    .reduceRight((text, token) => `${text.slice(0, token.startOffset)}JSON${text.slice(endOf(token))}`, body)
    .replace(PARTITIONING, '');
}
