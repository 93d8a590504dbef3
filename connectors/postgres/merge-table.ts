import { escapeLiteral } from 'pg';
import { TEXT } from '../../src/core/column-type.ts';
import { Failure, isRowFailure } from '../../src/core/errors.ts';
import { storedName, type UniqueKey } from '../../src/core/merge.ts';
import type { Scratch } from '../../src/core/scratch.ts';
import { ROW_NUMBER, type SqlEngine } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { TextVector } from '../../src/core/text-vector.ts';
import { createGraves, gravesName, isComparable, listOf, netStatements, type Written } from '../merge/statements.ts';
import {
  ADDRESS,
  type Changes,
  CLEARS,
  EFFECT,
  EXISTS,
  KEY,
  type MergeTable,
  NET,
  ORDER,
  type Violation,
} from '../merge/store.ts';
import { carrierOf } from './carriers.ts';
import { doubtsAboutRows } from './merge-doubts.ts';
import { isPlain, keysOf, type Rules } from './merge-keys.ts';
import { ChangeLoop } from './merge-loop.ts';
import { returnOf } from './merge-types.ts';
import { OWN_SCHEMA } from './own-schema.ts';
import type { Session } from './session.ts';
import { Shipment } from './shipment.ts';
import type { ServerColumn, ServerTable } from './tables.ts';

/** Each update of a row walks past the versions that its transaction has left, so a hot key's changes are spread over several. */
const DEEPEST_LOOP = 2000;
/** With no statistics the planner takes a few rows for granted. */
const MOST_UNANALYSED = 64;

const OWN_COLUMNS = (
  [
    [EFFECT, 'text', 25],
    [NET, 'text', 25],
    [CLEARS, 'bool', 16],
  ] as const
).map(([quoted, sql, oid]): ServerColumn => {
  const types = new Map([[oid, { oid, sql, family: sql, inner: 0, modifier: -1, dimensions: 0 }]]);
  return { name: quoted.slice(1, -1), declared: sql, carrier: carrierOf(types, oid, -1, 0) };
});

export interface MergeParts {
  readonly session: Session;
  readonly engine: SqlEngine;
  readonly scratch: Scratch;
}

/** IF NOT EXISTS would need the right to create it, even where it is there. */
export async function ensureOwnTable(session: Session, name: string, creation: string): Promise<void> {
  const [{ exists }] = await session.query<{ exists: boolean }>(
    `SELECT to_regclass(${escapeLiteral(name)}) IS NOT NULL AS exists`,
  );
  if (!exists) await session.query(creation);
}

/** A table on the server. The rows that a batch meets are fetched and locked, and what becomes of them is sent back. */
export class PostgresMergeTable implements MergeTable {
  private readonly parts: MergeParts;
  private readonly table: ServerTable;
  readonly rules: Rules;
  private readonly target: Written;

  constructor(parts: MergeParts, table: ServerTable, rules: Rules) {
    this.parts = parts;
    this.table = {
      ...table,
      columns: new Map([...table.columns, ...OWN_COLUMNS.map((own) => [own.name, own] as const)]),
    };
    this.rules = rules;
    this.target = { name: table.sql, columns: table.description.columns };
  }

  async isEmpty(): Promise<boolean> {
    return (await this.parts.session.query(`SELECT FROM ${this.table.sql} LIMIT 1`)).length === 0;
  }

  async enforces(key: UniqueKey): Promise<boolean> {
    const { session } = this.parts;
    // The lock waits out a change to the table, and keeps off the next.
    await session.query(`SELECT FROM ${this.table.sql} LIMIT 0`);
    return (await keysOf(session, this.table.oid)).some(
      ({ columns, matchesNulls }) =>
        columns.every((name) => key.columns.includes(name)) && (matchesNulls || !key.matchesNulls),
    );
  }

  async takesAll(rows: string, columns: readonly string[]): Promise<boolean> {
    const { session, engine } = this.parts;
    if (!isPlain(this.rules) || !session.takesUnicode) return false;
    const written = columns.map((name) => this.table.columns.get(name) as ServerColumn);
    const doubts = doubtsAboutRows(written, this.rules.indexed ?? []);
    if (!doubts?.length) return doubts !== undefined;
    return !(await engine.query(`SELECT bool_or(${doubts.join(' OR ')}) FROM (${rows})`))[0][0];
  }

  async withStored(query: string, key: UniqueKey, columns: readonly string[]): Promise<string> {
    const { session, engine, scratch } = this.parts;
    const given = await scratch.keep(query);
    // A shipment needs a column, and a rollup may have no groups.
    const keys = `SELECT *, false AS ${CLEARS} FROM ${given} WHERE ${isComparable(key)}`;
    const source = await this.stage(this.shipment([...key.columns, CLEARS.slice(1, -1)], KEY, keys));
    await this.checkDistinct(key, source);
    const returns = columns.map((name, index) =>
      returnOf(
        { name, type: (this.table.columns.get(name) as ServerColumn).carrier.type },
        `stored.${quoteName(name)}`,
        `text${index + 1}`,
      ),
    );
    const texts = [`given.${ROW_NUMBER}::text`, ...returns.map(([written]) => written)];
    const found: Record<string, string | null>[][] = [];
    for (const match of await this.matches(key, source))
      found.push(
        await session.query(
          `SELECT ${texts.map((sql, index) => `${sql} AS text${index}`)} FROM ${this.table.sql} AS stored JOIN ${source} AS given ON ${match} FOR NO KEY UPDATE OF stored`,
        ),
      );
    const rows = found.flat();
    const staged = await engine.stage(
      texts.map((_, index) => {
        const name = `text${index}`;
        const vector = vectorOf(rows.map((row) => row[name]));
        return { name, storage: TEXT, values: () => [vector, 0] };
      }),
      [0, rows.length],
    );
    const items = returns.map(([, read], index) => `${read} AS ${storedName(columns[index])}`);
    const stored = await scratch
      .keep(`SELECT ${[`CAST(text0 AS BIGINT) AS ${KEY}`, `true AS ${EXISTS}`, ...items]} FROM ${staged.relation}`)
      .finally(() => staged.release());
    return `SELECT * REPLACE (${EXISTS} IS NOT NULL AS ${EXISTS}), 0 AS ${ADDRESS} FROM ${given} LEFT JOIN ${stored} USING (${KEY})`;
  }

  /** A fault may follow from an earlier change that the server would refuse. */
  async check(changes: Changes): Promise<Violation[]> {
    return changes.hasFaults ? this.violations(changes) : [];
  }

  async write(changes: Changes): Promise<Violation[]> {
    const { session } = this.parts;
    const { key, depth, isOneRecord } = changes;
    const isLooped = this.rules.mindsOrder || (this.rules.checksRows && depth > 1);
    if (isLooped && depth > DEEPEST_LOOP && !isOneRecord)
      throw new Failure('row', 'one key has too many changes for one transaction');
    await session.query('SAVEPOINT merge');
    try {
      const source = await this.stage(this.shipmentOf(changes));
      const matches = await this.matches(key, source);
      if (isLooped) await new ChangeLoop(session, changes, this.target, source, matches).run();
      else for (const statement of netStatements(changes, this.target, source, matches)) await session.write(statement);
      return [];
    } catch (error) {
      if (!isRowFailure(error)) throw error;
      await session.query('ROLLBACK TO merge');
      const violations = await this.violations(changes);
      if (violations.length === 0) throw error;
      return violations;
    }
  }

  async graves(key: UniqueKey, version: string): Promise<MergeTable> {
    const { parts, table } = this;
    const sql = `${OWN_SCHEMA}.${gravesName(table.description.identity, key, version)}`;
    await ensureOwnTable(
      parts.session,
      sql,
      `${createGraves(sql, table.sql, key, version)}; CREATE INDEX ON ${sql} (${listOf(key.columns)}); ALTER TABLE ${sql} REPLICA IDENTITY FULL`,
    );
    return new PostgresMergeTable(parts, { ...table, sql }, { checksRows: false, mindsOrder: false, indexed: null });
  }

  private async violations(changes: Changes): Promise<Violation[]> {
    const shipment = this.shipmentOf(changes);
    const unsendable = await shipment.unsendable();
    if (unsendable.length > 0) return unsendable.map(([order, rejection]) => ({ order, rejection }));
    if (changes.depth > DEEPEST_LOOP && !changes.isOneRecord) throw new Failure('row', 'a row is refused');
    const source = await this.stage(shipment);
    return new ChangeLoop(
      this.parts.session,
      changes,
      this.target,
      source,
      await this.matches(changes.key, source),
    ).violations();
  }

  /** Also those that later ones overwrite, whose values the server must be able to take. */
  private shipmentOf({ columns, query }: Changes): Shipment {
    return this.shipment([...columns, ...OWN_COLUMNS.map(({ name }) => name)], ORDER, query);
  }

  private shipment(columns: readonly string[], number: string, query: string): Shipment {
    const { session, engine } = this.parts;
    return new Shipment(session, engine, this.table, {
      columns,
      query: `SELECT ${[number, ...listOf(columns)]} FROM (${query})`,
    });
  }

  private async stage(shipment: Shipment): Promise<string> {
    const { table, query, count } = await shipment.stage();
    if (count > MOST_UNANALYSED) await this.parts.session.query(`ANALYZE ${table}`);
    return `(${query})`;
  }

  /** The server may take for one key what the engine takes for two, as with citext or a timestamp(0). Those must not meet. */
  private async checkDistinct({ columns }: UniqueKey, source: string): Promise<void> {
    if (columns.every((name) => this.table.columns.get(name)?.carrier.type.kind === 'integer')) return;
    const twice = await this.parts.session.query(
      `SELECT FROM ${source} AS given GROUP BY ${listOf(columns)} HAVING count(*) > 1 LIMIT 1`,
    );
    if (twice.length > 0) throw new Failure('row', 'it gives two spellings of one key');
  }

  /** PostgreSQL can neither hash nor index IS NOT DISTINCT FROM, so there is a condition for each pattern of NULLs. */
  private async matches({ columns, matchesNulls }: UniqueKey, source: string): Promise<string[]> {
    const names = listOf(columns);
    if (names.length === 0) return ['true'];
    const patterns = matchesNulls
      ? await this.parts.session.query<{ nulls: boolean[] }>(
          `SELECT DISTINCT ARRAY[${names.map((name) => `${name} IS NULL`)}] AS nulls FROM ${source} AS given`,
        )
      : [{ nulls: [] }];
    return patterns.map(({ nulls }) =>
      names
        .map((name, index) =>
          nulls[index] ? `stored.${name} IS NULL AND given.${name} IS NULL` : `stored.${name} = given.${name}`,
        )
        .join(' AND '),
    );
  }
}

function vectorOf(texts: readonly (string | null)[]): ReturnType<TextVector['finish']> {
  const vector = new TextVector(texts.length);
  texts.forEach((text, row) => {
    const bytes = text === null ? undefined : Buffer.from(text);
    if (bytes) vector.set(row, bytes, 0, bytes.length);
  });
  return vector.finish();
}
