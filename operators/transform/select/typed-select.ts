import { Batch } from '../../../src/core/batch.ts';
import { BYTE, NULL_TYPE } from '../../../src/core/column-type.ts';
import type { Container, EncodedRows, FileColumn } from '../../../src/core/container.ts';
import { isTransient, messageOf } from '../../../src/core/errors.ts';
import type { Field, Path } from '../../../src/core/field.ts';
import { Verdict } from '../../../src/core/format.ts';
import type { Part } from '../../../src/core/part.ts';
import { fileColumnName, ROW_NUMBER, type SqlEngine } from '../../../src/core/sql-engine.ts';
import { quoteText } from '../../../src/core/sql-text.ts';
import type { Table } from '../../../src/core/target.ts';
import type { Damage, StagedBatch, Transform } from '../../../src/core/transform.ts';
import { type Input, type IntoPlan, inputsOf, valueName } from './plan.ts';
import { selectFrom } from './select.ts';
import { type StagedInputs, stageInputs, VERDICT } from './stage.ts';

/** A pipeline's INTO blocks, lowered for files with these columns. */
export interface Binding {
  readonly blocks: readonly IntoPlan[];
  /** An input for each of the columns. */
  readonly columns: readonly { readonly name: string; readonly input: Input }[];
  /** The selectors that such a file has nothing for. */
  readonly missing: readonly string[];
}

const KEPT_BINDINGS = 64;
/** The engine names the copy that it reads, which means nothing to the user. */
const STAGED_PATH = / ["'][^"]*\.parquet["']/;

/** Runs INTO blocks on files that have their own types. They are lowered anew for each schema. */
export class TypedSelectTransform implements Transform {
  readonly fields: readonly Field[];
  private readonly engine: SqlEngine;
  private readonly container: Container;
  private readonly bind: (columns: readonly FileColumn[]) => Promise<Binding>;
  private readonly bindings = new Map<string | undefined, Binding>();
  private readonly sound = new WeakSet<Part>();

  constructor(
    engine: SqlEngine,
    container: Container,
    paths: readonly Path[],
    bind: (columns: readonly FileColumn[]) => Promise<Binding>,
  ) {
    this.engine = engine;
    this.container = container;
    this.fields = paths.map((path) => ({ path, type: NULL_TYPE }));
    this.bind = bind;
  }

  async stage(batch: Batch, takes = (_: Table) => true): Promise<StagedBatch> {
    const { engine } = this;
    const { part } = batch.locate(0);
    const binding = await this.bindingFor(part);
    const staged = await this.stageFor(binding, batch);
    const members = binding.columns.map(({ name, input }) => `${quoteText(name)}: ${valueName(input)}`);
    const record = members.length > 0 ? `to_json({${members}})` : `'{}'`;
    const ofRejected = (items: string): ReturnType<SqlEngine['query']> =>
      engine.query(`SELECT ${items} FROM ${staged.relation} WHERE ${VERDICT} = ${Verdict.rejected}`);
    return {
      ...(await selectFrom(
        engine,
        binding.blocks.filter(({ table }) => takes(table)),
        staged,
        batch,
      )),
      missing: binding.missing,
      originals: async () => new Map((await ofRejected(`${ROW_NUMBER}, ${record}`)) as [number, string][]),
      originalsLength: async () => Number((await ofRejected(`sum(strlen(${record}))`))[0][0]),
    };
  }

  /** Those of an encoded part have the types that the engine reads them as. */
  async columnsOf(part: Part): Promise<readonly FileColumn[]> {
    const { engine, container } = this;
    const { encoded } = part;
    if (!encoded) return part.columns ?? [];
    const file = await container.join?.(encoded, []);
    const staged = await engine.stage([{ name: 'unused', storage: BYTE, values: () => [null, 0] }], [0], file);
    try {
      const names = encoded.columns.map((_, index) => fileColumnName(index));
      const types = await engine.describe(`SELECT ${names} FROM ${staged.relation}`);
      return encoded.columns.map((column, index) => ({ ...column, type: types[index] }));
    } finally {
      staged.release();
    }
  }

  async findDamage(batch: Batch): Promise<Damage | undefined> {
    for (const { part, from, to } of batch.spans) {
      if (from === to || this.sound.has(part)) continue;
      let binding: Binding | undefined;
      try {
        binding = await this.bindingFor(part);
        if (part.encoded) await this.readAll(binding, part);
        this.sound.add(part);
      } catch (error) {
        if (isTransient(error)) throw error;
        // The file is not to blame if the engine answers nothing any more.
        await this.engine.query('SELECT 1');
        const problem = binding ? 'the file is damaged' : 'the file does not fit the pipeline';
        return { part, message: `${problem}: ${messageOf(error).replace(STAGED_PATH, '').replace(/\.$/, '')}` };
      }
    }
    return undefined;
  }

  private async bindingFor(part: Part): Promise<Binding> {
    const { bindings } = this;
    const binding = bindings.get(part.schema) ?? (await this.bind(await this.columnsOf(part)));
    if (bindings.size >= KEPT_BINDINGS) bindings.clear();
    bindings.set(part.schema, binding);
    return binding;
  }

  private async stageFor({ blocks, columns }: Binding, batch: Batch): Promise<StagedInputs> {
    const groups = batch.spans.flatMap(({ part, from, to }): EncodedRows[] =>
      from < to && part.encoded ? [part.encoded] : [],
    );
    const file = groups.length > 0 ? await this.container.join?.(groups[0], groups) : undefined;
    const metadata = [...new Set(blocks.flatMap(inputsOf))].filter((input) => 'metadata' in input);
    return stageInputs(this.engine, [...columns.map(({ input }) => input), ...metadata], batch, file);
  }

  /** The engine meets damage in an encoded group only when it decodes it. */
  private async readAll(binding: Binding, part: Part): Promise<void> {
    const { count } = part.records;
    const staged = await this.stageFor(binding, new Batch([{ part, from: 0, to: count }]));
    try {
      const reads = binding.columns.map(({ input }) => `count(CAST(${valueName(input)} AS VARCHAR))`);
      await this.engine.query(`SELECT ${reads} FROM ${staged.relation}`);
    } finally {
      staged.release();
    }
  }
}
