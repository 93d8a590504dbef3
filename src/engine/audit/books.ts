import { type HomeHoldings, holdingsOf } from '../../../connectors/duckdb/holdings.ts';
import { PenstockError } from '../../core/errors.ts';
import type { Holdings, Tally } from '../../core/holdings.ts';
import type { Checkpoint, Counts, Horizon } from '../../core/stream.ts';
import type { Sighting, Survey } from '../../core/survey.ts';
import type { Graph } from '../../plan/graph.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import { remoteKey } from '../../targets/remote-pipeline.ts';
import type { Engine } from '../engine.ts';
import { type Account, accountOf } from './account.ts';

export interface Subject {
  readonly engine: Engine;
  readonly entry: CatalogEntry;
  readonly graph: Graph;
}

/** One target's part in a pipeline. */
export interface Book {
  /** Undefined for the warehouse. */
  readonly connection: string | undefined;
  readonly target: string;
  /** Undefined where the target was not read, and the accounts are from the checkpoints. */
  readonly holdings: Holdings | undefined;
  /** What kept the target from answering. */
  readonly targetFault?: string;
  readonly survey: Survey | undefined;
  readonly sourceFault?: string;
  readonly accounts: readonly Account[];
}

export interface Books extends Pick<HomeHoldings, 'moves' | 'isBlocked'> {
  readonly books: readonly Book[];
}

/** Reads each target at one moment, and then the source, which can only be further on. It takes no hold on either. */
export async function booksOf(subject: Subject, tallies: readonly Tally[] = []): Promise<Books> {
  const { engine, entry, graph } = subject;
  const talliesIn = (connection?: string): Tally[] => tallies.filter(({ table }) => table.connection === connection);
  const { warehouse } = engine;
  const home = await warehouse.reading(() =>
    warehouse.transaction((connection) => holdingsOf(connection, entry.loads ?? entry.database, entry.id, talliesIn())),
  );
  const books: Book[] = [];
  for (const connection of new Set(graph.tables.map((table) => table.connection))) {
    const [holdings, targetFault] =
      connection === undefined ? [home] : await orFault(inspect(subject, connection, talliesIn(connection)));
    const checkpoints = await checkpointsWith(subject, holdings?.horizons);
    const [survey, sourceFault] = await orFault(surveyOf(subject, checkpoints));
    const sightings = new Map<string, Sighting | undefined>(survey?.streams);
    for (const [streamId, { note }] of checkpoints) if (!sightings.has(streamId)) sightings.set(streamId, note);
    const moves = new Map(home.moves.map((move) => [move.name, move.rewound]));
    const accounts = Array.from(sightings, ([streamId, sighting]) =>
      accountOf(streamId, checkpoints.get(streamId)?.horizon, sighting, {
        hasPartitions: graph.hasPartitions,
        isSeen: survey?.streams.has(streamId) === true,
        // Only the warehouse records where a move came from.
        rewound: moves.has(streamId) && connection !== undefined ? undefined : (moves.get(streamId) ?? 0),
      }),
    ).sort((left, right) => (left.name < right.name ? -1 : 1));
    books.push({ connection, target: connection ?? 'warehouse', holdings, targetFault, survey, sourceFault, accounts });
  }
  return { books, moves: home.moves, isBlocked: home.isBlocked };
}

export function totalOf(accounts: readonly Account[], figure: keyof Counts | 'pending'): number {
  return accounts.reduce((sum, account) => sum + (account[figure] ?? 0), 0);
}

/** Gives the message of an error that is written for users, and throws any other. */
export async function orFault<Result>(work: Promise<Result>): Promise<[Result | undefined, string?]> {
  try {
    return [await work];
  } catch (error) {
    if (error instanceof PenstockError) return [undefined, error.message];
    throw error;
  }
}

async function inspect(
  { engine, entry }: Subject,
  connection: string,
  tallies: Tally[],
): Promise<Holdings | undefined> {
  const open = await engine.destinations.connect(connection, entry.database);
  return open?.destination.inspect?.(remoteKey(entry), tallies);
}

/** The pipeline's checkpoints, with a target's horizons in place of their own. */
async function checkpointsWith(
  { engine, entry, graph }: Subject,
  horizons: ReadonlyMap<string, Horizon> | undefined,
): Promise<Map<string, Checkpoint>> {
  // A node's ledger has only its own streams.
  if (!horizons && engine.pipelines.planner.clusterOf(entry))
    return engine.pipelines.position({ ...entry, at: { line: 1, column: 1 } }, graph);
  const { checkpoints } = await engine.pipelines.ledgers.of(entry.id);
  if (!horizons) return new Map(checkpoints);
  const streamIds = new Set([...checkpoints.keys(), ...horizons.keys()]);
  const known = Array.from(
    streamIds,
    (id) => [id, { horizon: horizons.get(id), note: checkpoints.get(id)?.note }] as const,
  );
  return new Map(known.filter(([, { horizon, note }]) => horizon ?? note));
}

async function surveyOf(
  { engine, graph }: Subject,
  checkpoints: ReadonlyMap<string, Checkpoint>,
): Promise<Survey | undefined> {
  return graph.source.survey?.({
    checkpoints,
    pipelineName: graph.name,
    dataDirectory: engine.resources.dataDirectory,
    reading: { format: graph.format, options: graph.formatOptions, paths: [] },
  });
}
