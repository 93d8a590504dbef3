import type { Span } from '../../core/part.ts';
import type { Graph } from '../../plan/graph.ts';
import type { Definition } from '../../plan/plan.ts';
import type { Resources } from '../../runtime/flow.ts';
import type { Outcomes } from './outcomes.ts';
import type { Report } from './report.ts';

/** What the steps of one DIFF share. */
export interface Comparison {
  readonly stored: Graph;
  readonly wanted: Graph;
  /** That of `wanted`, whose source both graphs read. */
  readonly definition: Definition;
  /** The most records to take of each input. */
  readonly limit: number;
  readonly resources: Resources;
  readonly report: Report;
  readonly signal: AbortSignal;
  outcomesOf(graph: Graph, spans: readonly Span[]): Promise<Outcomes>;
  warn(message: string): void;
}
