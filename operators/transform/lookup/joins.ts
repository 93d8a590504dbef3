import { Failure, isTransient } from '../../../src/core/errors.ts';
import { Scratch } from '../../../src/core/scratch.ts';
import type { SqlEngine } from '../../../src/core/sql-engine.ts';
import { quoteName, quoteText } from '../../../src/core/sql-text.ts';
import { tableLabel } from '../../../src/core/target.ts';
import { firstFault, shown } from '../convert/sql.ts';
import { ahead, exploded, type Relation } from '../select/explode.ts';
import { faultName, type Input, type IntoPlan, inputsOf, type Join, joinsOf, valueName } from '../select/plan.ts';
import type { StagedInputs } from '../select/stage.ts';

type JoinedInput = Extract<Input, { joined: Join }>;

/**
 * Joins one batch to warehouse tables. The rows that its keys match are copied first, so the screen
 * and the commit see the same ones, whatever happens to the tables meanwhile.
 */
export class Joins {
  private readonly engine: SqlEngine;
  private readonly staged: StagedInputs;
  private readonly scratch: Scratch;
  private readonly inputs: readonly JoinedInput[];

  constructor(engine: SqlEngine, staged: StagedInputs, blocks: readonly IntoPlan[]) {
    this.engine = engine;
    this.staged = staged;
    this.scratch = new Scratch(engine);
    this.inputs = [...new Set(blocks.flatMap(inputsOf))].filter((input) => 'joined' in input);
  }

  /** A join comes before the explosion, which may open what it finds, unless its key is an exploded element. */
  async relationOf(block: IntoPlan): Promise<Relation | undefined> {
    const joins = joinsOf(block);
    if (joins.length === 0) return undefined;
    const late = joins.filter(({ keys }) =>
      keys.some(({ value }) => value.inputs.some((input) => 'exploded' in input)),
    );
    let relation: Relation = { sql: this.staged.relation, order: [] };
    for (const join of joins) if (!late.includes(join)) relation = await this.joined(relation, join);
    relation = exploded(block, relation, this.staged);
    for (const join of late) relation = await this.joined(relation, join);
    return relation;
  }

  release(): void {
    // They are in memory, and go with the process at the latest.
    this.scratch.drop().catch(() => {});
  }

  private async joined({ sql, order = [], multiplies }: Relation, join: Join): Promise<Relation> {
    const { id, table, isSingle } = join;
    const inputs = this.inputs.filter(({ joined }) => joined === join);
    const keys = join.keys.map(({ value }, index) => ({ ...ahead(value, this.staged), name: `"#${id} key${index}"` }));
    const keyed = `(SELECT *, ${keys.map(({ sql, name }) => `${sql} AS ${name}`)} FROM ${sql})`;
    const sought = await this.scratch.keep(
      `SELECT DISTINCT ${keys.map(({ name }, index) => `${name} AS key${index}`)} FROM ${keyed}`,
    );
    const matches = await this.copyMatches(join, inputs, sought);

    const values = inputs.map(valueName);
    const found = isSingle
      ? `(SELECT ${['key0', 'count(*) AS matches', ...values.map((name) => `any_value(${name}) AS ${name}`)]} FROM ${matches} GROUP BY key0)`
      : matches;
    const why = quoteText(` rows of ${tableLabel(table)}, and LOOKUP takes one`);
    const several = `CASE WHEN found.matches > 1 THEN ${shown(keys[0].name)} || ' matches ' || found.matches || ${why} END`;
    const fault = firstFault([...keys.map(({ fault }) => fault), isSingle ? several : undefined]);
    const place = `"#${id} place"`;
    const items = [
      'own.*',
      ...values.map((name) => `found.${name}`),
      ...inputs.map((input) => `${fault} AS ${faultName(input)}`),
      ...(isSingle ? [] : [`found.place AS ${place}`]),
    ];
    const equalities = keys.map(({ name }, index) => `found.key${index} = own.${name}`);
    return {
      sql: `(SELECT ${items} FROM ${keyed} AS own LEFT JOIN ${found} AS found ON ${equalities.join(' AND ')})`,
      order: isSingle ? order : [...order, place],
      multiplies: multiplies || !isSingle,
    };
  }

  /** With the keys in a table of known size, DuckDB looks for them, by an index if there is one. */
  private async copyMatches({ table, keys }: Join, inputs: readonly JoinedInput[], sought: string): Promise<string> {
    const { engine, scratch } = this;
    const read = [
      ...keys.map(({ column }, index) => ({ ...column, alias: `key${index}` })),
      ...inputs.map((input) => ({ ...input, alias: valueName(input) })),
    ];
    const items = read.map(({ name, alias }) => `stored.${quoteName(name)} AS ${alias}`);
    const stored = `${[table.database, table.schema, table.name].map(quoteName).join('.')} AS stored`;
    const verify = async (query: string): Promise<void> => {
      const types = await engine.describe(query).catch((error: unknown) => {
        if (isTransient(error)) throw error;
        return [];
      });
      if (read.some(({ type }, index) => type.sql !== types[index]?.sql))
        throw new Failure('altered', `${tableLabel(table)} has changed`);
    };
    const equalities = keys.map(({ column }, index) => `stored.${quoteName(column.name)} = sought.key${index}`);
    const query = `SELECT ${items}, stored.rowid AS place FROM ${stored} SEMI JOIN ${sought} AS sought ON ${equalities.join(' AND ')}`;
    const matches = await engine
      .reading(() => scratch.keep(query))
      .catch(async (error: unknown) => {
        await verify(`SELECT ${items} FROM ${stored}`);
        throw error;
      });
    await verify(`FROM ${matches}`);
    return matches;
  }
}
