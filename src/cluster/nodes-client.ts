import { PenstockError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Client, Output, Progress, Script, Sink } from '../engine/protocol.ts';
import { optionNames } from '../plan/option-names.ts';
import { ScriptParser } from '../sql/script.ts';
import type { Statement } from '../sql/statement.ts';

export interface NodeAddress {
  readonly label: string;
  connect(sink: Sink): Promise<Client>;
}

interface Node {
  readonly label: string;
  readonly client: Client;
  /** What it has given for the statement at hand. */
  readonly outputs: Output[];
}

/** These work on the source and the target, which the nodes share. */
const ONCE: readonly Statement['kind'][] = [
  'set-offsets',
  'drop-file',
  'retract-file',
  'replay-range',
  'audit-pipeline',
  'preview-pipeline',
  'test-pipeline',
  'diff-pipeline',
];
/** One by one, each of these would have the group divide the streams again. */
const TOGETHER = /^(start|stop)-/;

/** A session in each of several daemons. A statement has run in all of them before the next one starts. */
export class NodesClient implements Client {
  private readonly nodes: readonly Node[];
  private readonly sink: Sink;
  private readonly parser = new ScriptParser(optionNames);

  private constructor(nodes: readonly Node[], sink: Sink) {
    this.nodes = nodes;
    this.sink = sink;
  }

  /** A node that is down is an error, but the others can still be stopped or shown. */
  static async connect(addresses: readonly NodeAddress[], sink: Sink): Promise<NodesClient> {
    const found = await Promise.all(
      addresses.map(async ({ label, connect }) => {
        const outputs: Output[] = [];
        const client = await connect((output) => void outputs.push(output)).catch(asError);
        if (!('kind' in client)) return [{ label, client, outputs }];
        await sink(labelled(label, client));
        return [];
      }),
    );
    if (found.flat().length === 0) throw new PenstockError('No node could be reached.');
    return new NodesClient(found.flat(), sink);
  }

  async execute(script: Script): Promise<boolean> {
    const [first] = this.nodes;
    const statements = this.statementsOf(script);
    // A node says what is wrong, and where.
    if (!statements) return this.run([first], script, false);
    for (const statement of statements) {
      const { line, column } = statement.at;
      const text = '\n'.repeat(line - 1) + ' '.repeat(column - 1) + statement.text;
      const nodes = (await this.isForOne(statement, script)) ? [first] : this.nodes;
      if (!(await this.run(nodes, { ...script, text }, TOGETHER.test(statement.kind)))) return false;
    }
    return true;
  }

  async wait(): Promise<boolean> {
    return true;
  }

  async progress(): Promise<Progress[]> {
    return [];
  }

  async interrupt(): Promise<void> {
    await Promise.all(this.nodes.map(({ client }) => client.interrupt()));
  }

  async cancel(): Promise<void> {
    await Promise.all(this.nodes.map(({ client }) => client.cancel()));
  }

  async close(): Promise<void> {
    await Promise.all(this.nodes.map(({ client }) => client.close()));
  }

  private statementsOf({ text }: Script): Statement[] | undefined {
    try {
      return this.parser.parse(text);
    } catch (error) {
      if (error instanceof PenstockError) return undefined;
      throw error;
    }
  }

  /** A table in a connection is made once, and one in the warehouse on every node. */
  private async isForOne(statement: Statement, { directory }: Script): Promise<boolean> {
    if (statement.kind !== 'warehouse') return ONCE.includes(statement.kind);
    const [connection, ...rest] = statement.creation?.name ?? [];
    if (rest.length === 0) return false;
    const [{ client, outputs }] = this.nodes;
    await client.execute({ text: 'SHOW CONNECTIONS', directory });
    const names = outputs
      .splice(0)
      .flatMap((output) => (output.kind === 'rows' ? output.rows.map(([name]) => name) : []));
    return names.some((name) => String(name).toLowerCase() === connection.toLowerCase());
  }

  private async run(nodes: readonly Node[], script: Script, isTogether: boolean): Promise<boolean> {
    const runOn = ({ client, outputs }: Node): Promise<boolean> =>
      client.execute(script).catch((error: unknown) => {
        outputs.push(asError(error));
        return false;
      });
    const runs: Promise<boolean>[] = [];
    for (const node of nodes) {
      if (!isTogether) await runs.at(-1);
      runs.push(runOn(node));
    }
    const succeeded = (await Promise.all(runs)).every(Boolean);
    for (const output of merged(nodes)) await this.sink(output);
    return succeeded;
  }
}

function asError(error: unknown): Output & { kind: 'log' } {
  if (!(error instanceof PenstockError)) throw error;
  return { kind: 'log', level: 'error', message: error.message };
}

function labelled(label: string, log: Output & { kind: 'log' }): Output {
  return log.message.includes(label) ? log : { ...log, message: `${label}: ${log.message}` };
}

/** Takes the nodes' outputs. Results with the same columns become one, with the node as its first. */
function merged(nodes: readonly Node[]): Output[] {
  const logs: Output[] = [];
  const results = new Map<string, Output[]>();
  for (const { label, outputs } of nodes) {
    let result: Output[] = [];
    for (const output of outputs.splice(0)) {
      if (output.kind === 'log') logs.push(labelled(label, output));
      else if (output.kind === 'rows')
        result.push({ kind: 'rows', rows: output.rows.map((row): Json[] => [label, ...row]) });
      else if (output.kind === 'columns') {
        const key = JSON.stringify(output.names);
        result = results.get(key) ?? [{ kind: 'columns', names: ['node', ...output.names] }];
        results.set(key, result);
      }
    }
  }
  return [...Array.from(results.values(), (result): Output[] => [...result, { kind: 'end' }]).flat(), ...logs];
}
