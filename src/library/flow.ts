import type { Step } from '../../operators/transform/user/call.ts';
import { PenstockError } from '../core/errors.ts';
import type { BatchOptions, CallOptions, Format, IntoOptions, Output, Records, Source } from './api/flows.ts';
import type { Exit, Extract, Node, SqlStage } from './plan/nodes.ts';

const BATCH_ROWS = 1000;

export function checkCount(name: string, count: number): number {
  if (!Number.isSafeInteger(count) || count < 1) throw new PenstockError(`${name} must be a whole number from 1 up.`);
  return count;
}

/** What `Records`, `Rows` and `Output` all are. Their types say which methods make sense. */
export class Flow {
  readonly node: Node;

  constructor(node: Node) {
    this.node = node;
  }

  select(columns: Readonly<Record<string, string>>): Flow {
    if (Object.keys(columns).length === 0) throw new PenstockError('select() needs a column.');
    return this.with({ kind: 'select', columns: { ...columns } });
  }

  where(condition: string): Flow {
    return this.with({ kind: 'where', condition });
  }

  into(table: string, options: IntoOptions = {}): Output {
    return Object.assign(this.with({ kind: 'into', table, options }), { table });
  }

  map(call: Step['call'], options?: CallOptions): Flow {
    return this.calling('map', call, options);
  }

  filter(call: Step['call'], options?: CallOptions): Flow {
    return this.calling('filter', call, options);
  }

  flatMap(call: Step['call'], options?: CallOptions): Flow {
    return this.calling('flatMap', call, options);
  }

  mapBatch(call: Step['call'], options?: BatchOptions): Flow {
    return this.calling('map', call, options, options?.size ?? BATCH_ROWS);
  }

  filterBatch(call: Step['call'], options?: BatchOptions): Flow {
    return this.calling('filter', call, options, options?.size ?? BATCH_ROWS);
  }

  flatMapBatch(call: Step['call'], options?: BatchOptions): Flow {
    return this.calling('flatMap', call, options, options?.size ?? BATCH_ROWS);
  }

  private calling(kind: Step['kind'], call: Step['call'], { concurrency = 1 }: CallOptions = {}, size?: number): Flow {
    if (typeof call !== 'function') throw new PenstockError(`${kind}() takes a function.`);
    const batchSize = size === undefined ? undefined : checkCount('size', size);
    return this.with({
      kind: 'call',
      step: { kind, call, batchSize, concurrency: checkCount('concurrency', concurrency) },
    });
  }

  private with(stage: SqlStage | Exit): Flow {
    return new Flow({ ...stage, input: nodeOf(this) });
  }
}

/** The node of records or rows. */
export function nodeOf(flow: unknown): Node {
  if (flow instanceof Flow && flow.node.kind !== 'into') return flow.node;
  throw new PenstockError('This takes records or rows, as extract() and select() give. Nothing follows into().');
}

export function outputOf(flow: unknown): Node {
  if (flow instanceof Flow && flow.node.kind === 'into') return flow.node;
  throw new PenstockError('Each output of a pipeline must end with into().');
}

export function sourceOf(source: Extract['source']): Source {
  return {
    extract<Field>(format: Format<Field>): Records<Field> {
      if (!format || !('definition' in format)) throw new PenstockError('extract() takes a format, such as json().');
      return new Flow({ kind: 'extract', source, format: format as Extract['format'] }) as unknown as Records<Field>;
    },
  };
}
