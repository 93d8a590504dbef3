import { type Chunk, readChunks } from '../../../operators/transform/user/read-rows.ts';
import type { Amendment, Destination, DestinationHold, PipelineRecord, RemoteName } from '../../core/destination.ts';
import { Failure, PenstockError } from '../../core/errors.ts';
import { matchName, suggest } from '../../core/names.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import { quoteName } from '../../core/sql-text.ts';
import type { Horizon } from '../../core/stream.ts';
import type { Commit, TableColumn, TableRows } from '../../core/target.ts';
import type { TableTypes, Target, TargetCommit } from '../api/contracts.ts';
import { guarded } from './guard.ts';

// The entries that a program's target stores: the pipeline's record, with the format's version, and each horizon.
const FORMAT_VERSION = 1;
const RECORD = 'pipeline';
const STREAM = 'stream/';

/** A program's own target. Every change raises its version, which is all the fence that a stale writer needs. */
export class OwnDestination<Tables extends TableTypes> implements Destination {
  private readonly subject: string;
  private readonly own: Target<Tables>;
  private readonly engine: SqlEngine;

  constructor(connection: string, own: Target<Tables>, engine: SqlEngine) {
    this.subject = `Connection ${connection}`;
    this.own = own;
    this.engine = engine;
  }

  async describeTable(wanted: RemoteName): ReturnType<Destination['describeTable']> {
    const names = Object.keys(this.own.tables);
    const name = names[matchName(names, wanted.join('.'))[0]] as string | undefined;
    if (name === undefined)
      throw new PenstockError(`${this.subject} has no table ${wanted.join('.')}.${suggest(wanted.join('.'), names)}`);
    const stated = Object.entries(this.own.tables[name]);
    const plain = stated.map(([, type]) => type.replace(/ NOT NULL$/i, ''));
    const types = await this.engine.describe(`SELECT ${plain.map((type) => `CAST(NULL AS ${type})`)}`);
    const columns = stated.map(([name, text], index): TableColumn => {
      const length = /^\w+\((\d+)\)$/.exec(plain[index])?.[1];
      const type =
        length && types[index].kind === 'text' ? { ...types[index], maxLength: Number(length) } : types[index];
      return { name, type, nullable: plain[index] === text, hasDefault: false, generated: false };
    });
    return { schema: '', name, columns };
  }

  async acquire(pipeline: string): Promise<DestinationHold> {
    const { own, subject } = this;
    let { version, state } = await guarded(subject, () => own.load(pipeline));
    const stored = new Map(state);
    const { format = FORMAT_VERSION, record } = JSON.parse(stored.get(RECORD) ?? '{}') as {
      readonly format?: number;
      readonly record?: PipelineRecord;
    };
    if (format > FORMAT_VERSION)
      throw new Failure(
        'fatal',
        `${subject} has state of format version ${format}, and this Penstock reads version ${FORMAT_VERSION}. Upgrade Penstock.`,
      );
    const horizons = new Map<string, Horizon>();
    for (const [key, text] of stored)
      if (key.startsWith(STREAM)) horizons.set(key.slice(STREAM.length), JSON.parse(text));
    const keys = new Set(stored.keys());

    const write = async (entries: [string, unknown][], blocks: readonly TableRows[]): Promise<void> => {
      const state = new Map(entries.map(([key, value]) => [key, JSON.stringify(value) as string | undefined]));
      const rows = await this.rowsOf(blocks);
      const isStored = await guarded(subject, () => own.commit({ pipeline, version, state, rows }));
      if (isStored === false) throw new Failure('fenced', `${subject} has been written by another run`);
      if (isStored !== true) throw new Failure('fatal', `${subject} must give true or false from commit.`);
      version++;
      for (const key of state.keys()) keys.add(key);
    };
    return {
      record,
      horizons,
      commit: ({ advances, rows }: Commit) =>
        write(
          advances.map(({ streamId, to }) => [STREAM + streamId, to]),
          rows,
        ),
      amend({ record, horizons }: Amendment) {
        if (!record)
          return write(
            Array.from(keys, (key) => [key, undefined]),
            [],
          );
        const moved = Array.from(horizons, ([streamId, horizon]): [string, unknown] => [STREAM + streamId, horizon]);
        return write([[RECORD, { format: FORMAT_VERSION, record }], ...moved], []);
      },
      close() {},
    };
  }

  async close(): Promise<void> {}

  /** Objects are made only as they are asked for. */
  private async rowsOf(blocks: readonly TableRows[]): Promise<TargetCommit<Tables>['rows']> {
    const chunks = new Map(Object.keys(this.own.tables).map((name) => [name, [] as Chunk[]]));
    for (const { table, columns: given, query } of blocks) {
      const columns = table.columns.map(({ name }) => name);
      const nulls = columns.filter((name) => !given.includes(name)).map((name) => `, NULL AS ${quoteName(name)}`);
      const whole = { table, columns, query: `SELECT *${nulls.join('')} FROM (${query})` };
      chunks.get(table.name)?.push(...(await readChunks(this.engine, whole)));
    }
    const iterableOf = (own: readonly Chunk[]): Iterable<unknown> => ({
      *[Symbol.iterator]() {
        for (const chunk of own) yield* chunk().values;
      },
    });
    return Object.fromEntries(
      Array.from(chunks, ([name, own]) => [name, iterableOf(own)]),
    ) as TargetCommit<Tables>['rows'];
  }
}
