import { filter, firstValueFrom, lastValueFrom, takeWhile, toArray } from 'rxjs';
import { Batch } from '../../core/batch.ts';
import { BOOLEAN } from '../../core/column-type.ts';
import { PenstockError } from '../../core/errors.ts';
import type { FileAccess, FileVersion } from '../../core/files.ts';
import type { Json } from '../../core/json.ts';
import { plural } from '../../core/names.ts';
import type { Span } from '../../core/part.ts';
import type { Graph } from '../../plan/graph.ts';
import { plan } from '../../plan/plan.ts';
import { unstored } from '../../runtime/preview.ts';
import { describeRejected, rejectedRecord } from '../../runtime/ranges.ts';
import type { Component } from '../../sql/statement.ts';
import type { Engine } from '../engine.ts';
import { intoNowhere, type Reading, targetOf } from '../stages/readings.ts';
import { reading } from '../stages/stage-files.ts';
import type { Choice } from './location.ts';

/** Of each file, or of a topic. */
const SAMPLED_RECORDS = 10_000;
const SAMPLED_BYTES = 64 * 1024 * 1024;

export const NOWHERE = { line: 1, column: 1 };
const NOTHING: Reading = { name: 'nothing', type: BOOLEAN, expression: { kind: 'constant', sql: 'TRUE', at: NOWHERE } };
export const ANY_FORMAT: Choice = { name: 'json', options: {} };

/** What is read: one file of a source, or a topic. */
export interface Subject {
  readonly source: Choice;
  readonly format: Choice;
  readonly file?: FileVersion;
}

export interface Head {
  readonly bytes: Buffer;
  readonly isWhole: boolean;
}

function componentOf({ name, options }: Choice): Component {
  const given = Object.entries(options).map(([name, value]) => ({ name, value: value as Json, at: NOWHERE }));
  return { name, options: given, at: NOWHERE };
}

/** Reads the start of a source as a pipeline would, and stores nothing. */
export class Sampler {
  private readonly engine: Engine;
  private readonly warn: (message: string) => void;

  constructor(engine: Engine, warn: (message: string) => void) {
    this.engine = engine;
    this.warn = warn;
  }

  async plan({ source, format, file }: Subject, readings: readonly Reading[] = [NOTHING]): Promise<Graph> {
    const { table, block } = intoNowhere(readings, NOWHERE);
    const spec = { mode: 'batch' as const, source: componentOf(source), format: componentOf(format), into: [block] };
    const graph = await plan({ name: 'init', spec, directory: process.cwd() }, this.engine.warehouse, targetOf(table));
    return file ? reading(graph, [file]) : graph;
  }

  async list(source: Choice): Promise<{ readonly root: string; readonly files: FileVersion[] }> {
    const access = (await this.plan({ source, format: ANY_FORMAT })).source.files as FileAccess;
    return { root: access.root, files: await access.list(this.engine.resources.dataDirectory) };
  }

  /** A file's first bytes, unpacked and decoded. */
  async headOf(subject: Subject): Promise<Head> {
    const { source, format, formatOptions } = await this.plan(subject);
    const { resources } = this.engine;
    const account = resources.openAccount();
    const events = source.open({
      pipelineName: 'init',
      finite: true,
      fileErrors: 'fail',
      credits: account,
      ledger: { checkpoints: new Map(), note: () => {} },
      dataDirectory: resources.dataDirectory,
      reading: { format, options: formatOptions, paths: [] },
      warn: this.warn,
      count: () => {},
    });
    try {
      const first = await firstValueFrom(events.pipe(filter((event) => event.kind === 'slice')), {
        defaultValue: undefined,
      });
      return { bytes: Buffer.from(first?.bytes ?? []), isWhole: !first || first.end !== undefined };
    } finally {
      account.close();
    }
  }

  records(graph: Graph, limit = SAMPLED_RECORDS): Promise<Span[]> {
    let bytes = 0;
    const hasRoom = ({ part }: Span): boolean => {
      bytes += part.weight;
      return bytes < SAMPLED_BYTES;
    };
    const spans = unstored(graph, this.engine.resources, { finite: true, limit, warn: this.warn });
    return lastValueFrom(spans.pipe(takeWhile(hasRoom, true), toArray()));
  }

  /** The rows of `select` over the sound records of the sample. It warns of the others. */
  async query<Row>(subject: Subject, readings: readonly Reading[], select: (rows: string) => string): Promise<Row[]> {
    const graph = await this.plan(subject, readings);
    const spans = await this.records(graph);
    if (spans.length === 0) return [];
    const batch = new Batch(spans);
    const staged = await graph.transform.stage(batch);
    try {
      await staged.screen(true);
      this.reportRejected(batch);
      return (await this.engine.warehouse.query(select(`(${staged.rows[0].query})`))) as Row[];
    } finally {
      staged.release();
    }
  }

  /** It throws if most of the batch is bad, since the source is then not read rightly. */
  reportRejected(batch: Batch): void {
    const rows = [...batch.rejectedRows()];
    if (rows.length === 0) return;
    const count = batch.verdicts.length;
    const message = `${rows.length} of ${plural(count, 'sampled record')} cannot be read. The first is ${describeRejected(rejectedRecord(batch, rows[0]))}`;
    if (rows.length * 2 > count) throw new PenstockError(`${message}.`);
    this.warn(`${message}. A batch fails there, unless its START has an ERROR LIMIT`);
  }
}
