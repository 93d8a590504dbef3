import { Observable } from 'rxjs';
import type { SourceContext } from '../core/source.ts';
import { NO_RECORDS, recordCount } from '../core/stream.ts';
import type { Graph } from '../plan/graph.ts';
import { Account, Budget } from './credits.ts';
import { type Extracted, extract } from './extract.ts';
import { localScanner } from './local-scanner.ts';
import type { WorkerPool } from './worker-pool.ts';

const BUDGET_BYTES = 128 * 1024 * 1024;
const SLICES_PER_WORKER = 2;
const SCANS_PER_WORKER = 16;

/** What all the pipelines of a process share. */
export class Resources {
  readonly pool: WorkerPool;
  readonly budget = new Budget(BUDGET_BYTES);
  readonly dataDirectory: string;

  constructor(dataDirectory: string, pool: WorkerPool) {
    this.pool = pool;
    this.dataDirectory = dataDirectory;
  }

  openAccount(): Account {
    return new Account(this.budget, this.pool.size * SLICES_PER_WORKER);
  }
}

export interface FlowSettings
  extends Pick<
    SourceContext,
    'finite' | 'fileErrors' | 'isFileErrorsStated' | 'ledger' | 'share' | 'furthestOf' | 'onlyAdds' | 'warn' | 'count'
  > {
  /** No more records than this will be looked at. */
  readonly limit?: number;
}

/** A program's graph, which has several sources or runs user code, and so makes its own parts. */
export interface ComposedGraph extends Graph {
  flow(resources: Resources, account: Account, settings: FlowSettings): Observable<Extracted>;
}

/** A graph's source and extraction: parts in order, each charged to `account`. */
export function flowOf(
  graph: Graph | ComposedGraph,
  resources: Resources,
  account: Account,
  settings: FlowSettings,
): Observable<Extracted> {
  if ('flow' in graph) return graph.flow(resources, account, settings);
  const { name: pipelineName, source, sourceName, metadataKeys, format, formatOptions, transform } = graph;
  const { fields } = transform;
  const { pool, dataDirectory } = resources;
  return new Observable((subscriber) => {
    const spec = { format: format.names[0], options: formatOptions, fields, source: sourceName, metadataKeys };
    const scanner = format.isLocal ? localScanner(spec, format) : pool.open(spec);
    source
      .open({
        ...settings,
        pipelineName,
        credits: account,
        dataDirectory,
        reading: { format, options: formatOptions, paths: fields.map(({ path }) => path) },
      })
      .pipe(
        extract({
          scanner,
          account,
          pipelineName,
          fieldCount: fields.length,
          lookUpSchema: format.messaging?.createSchemaLookup?.(formatOptions),
          window: format.isLocal ? 0 : pool.size * SCANS_PER_WORKER,
          recordsBefore: ({ streamId }) =>
            recordCount(settings.ledger.checkpoints.get(streamId)?.horizon ?? NO_RECORDS),
          warn: settings.warn,
        }),
      )
      .subscribe(subscriber);
    return () => scanner.close();
  });
}
