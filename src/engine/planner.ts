import type { ClusterNode } from '../cluster/node.ts';
import { PenstockError, StatementError } from '../core/errors.ts';
import { pipelineLabel } from '../core/pipeline-label.ts';
import type { ClusterStamp } from '../core/share.ts';
import type { SqlEngine } from '../core/sql-engine.ts';
import { backfillSpec } from '../plan/backfill.ts';
import { bindBadData } from '../plan/bind-bad-data.ts';
import type { Graph } from '../plan/graph.ts';
import { type Definition, isContinuous, plan } from '../plan/plan.ts';
import type { ScriptParser } from '../sql/script.ts';
import { isSameSyntax, type PipelineSpec, type StatementOfKind } from '../sql/statement.ts';
import type { CatalogEntry } from '../state/catalog.ts';
import type { Targets } from '../targets/targets.ts';

export interface PlannerParts {
  readonly parser: ScriptParser;
  readonly engine: { within(database: string): SqlEngine };
  /** The target of a database's pipelines. */
  targetOf(database: string): Targets;
}

/** Turns definitions, new and stored, into graphs. */
export class Planner {
  /** Gives what is planned in a definition's place. A user's test puts its fixtures in with this. */
  standIn: ((definition: Definition, database: string) => Definition) | undefined;
  /** Set in a daemon that shares its pipelines with others. */
  cluster: ClusterNode | undefined;
  private readonly parts: PlannerParts;

  constructor(parts: PlannerParts) {
    this.parts = parts;
  }

  /** A backfill's definition is its pipeline's, followed by the REPLAY that cuts it down. */
  statementOf({ definition }: Pick<CatalogEntry, 'definition'>): StatementOfKind<'create-pipeline'> {
    const [statement, backfill] = this.parts.parser.parse(definition) as [
      StatementOfKind<'create-pipeline'>,
      StatementOfKind<'replay-range'>?,
    ];
    return backfill ? { ...statement, backfill, spec: backfillSpec(statement.spec, backfill) } : statement;
  }

  /** A stored definition, with the columns that its blocks were bound to. */
  boundSpecOf(entry: CatalogEntry): PipelineSpec {
    const { spec } = this.statementOf(entry);
    const into = spec.into.map((block, index) => {
      const columns = entry.columns[index].map((column) => ({ name: column, at: block.at }));
      return block.addsColumns ? block : { ...block, columns, isBound: true };
    });
    return { ...spec, into };
  }

  /** The cluster that shares a pipeline, if one does. A backfill runs on the one node that was asked for it. */
  clusterOf(entry: Pick<CatalogEntry, 'definition'>): ClusterNode | undefined {
    return this.cluster && !this.statementOf(entry).backfill ? this.cluster : undefined;
  }

  async plan(written: Definition, database: string, cluster?: ClusterStamp): Promise<Graph> {
    const definition = this.standIn?.(written, database) ?? written;
    const engine = this.parts.engine.within(database);
    const { spec, directory } = definition;
    const targets = this.parts.targetOf(database);
    const badData = spec.badData && (await bindBadData(spec.badData, directory, engine));
    const graph = await plan(definition, engine, badData || cluster ? targets.with({ badData, cluster }) : targets);
    return { ...graph, name: pipelineLabel({ database, name: definition.name }) };
  }

  /** Also gives its tables the columns that its rollups need. */
  async planToCreate(definition: Definition, database: string, text: string): Promise<Graph> {
    const stamp = this.clusterOf({ definition: text })?.stampOf(text);
    const graph = await this.plan(definition, database, stamp);
    if (stamp) await this.checkForCluster(definition.spec, graph, database);
    if (!graph.rollup?.additions.length) return graph;
    for (const { table, columns } of graph.rollup.additions) await graph.target.addColumns(table, columns);
    return this.plan(definition, database, stamp);
  }

  async checkForCluster(spec: PipelineSpec, graph: Graph, database: string): Promise<void> {
    const targets = this.parts.targetOf(database);
    const types = await Promise.all(graph.tables.map(({ connection }) => targets.typeOf(connection)));
    this.cluster?.checkPipeline(spec, graph, types);
  }

  async readsTheSame(existing: CatalogEntry, wanted: Definition): Promise<boolean> {
    const { source } = await this.plan(wanted, existing.database);
    return source.fingerprint === (await this.planStored(existing)).source.fingerprint;
  }

  /** Binds a stored definition. A mistake in it is not at any place in the statement at hand. */
  async planStored(entry: CatalogEntry): Promise<Graph> {
    const { database, name, directory } = entry;
    const stamp = this.clusterOf(entry)?.stampOf(entry.definition);
    try {
      return await this.plan({ name, directory, spec: this.boundSpecOf(entry) }, database, stamp);
    } catch (error) {
      if (!(error instanceof StatementError)) throw error;
      const advice = `Change it with CREATE OR REPLACE PIPELINE, or reset it with DROP PIPELINE ${pipelineLabel(entry)}.`;
      throw new PenstockError(`Pipeline ${name} no longer fits its tables. ${error.message} ${advice}`);
    }
  }

  async isSame(existing: CatalogEntry, { spec, directory }: Definition): Promise<boolean> {
    const [stored, wanted] = [this.statementOf(existing).spec, spec].map((each) => ({
      ...each,
      mode: isContinuous(each),
    }));
    if (!isSameSyntax(stored, wanted)) return false;
    if (existing.directory === directory) return true;
    const here = await this.planStored(existing);
    return here.source.fingerprint === (await this.planStored({ ...existing, directory })).source.fingerprint;
  }
}
