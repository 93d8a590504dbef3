import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PenstockError, StatementError } from '../../core/errors.ts';
import type { Statement } from '../../sql/statement.ts';
import type { Engine } from '../engine.ts';
import type { Script } from '../protocol.ts';
import { withFixtures } from './fixture-source.ts';
import { fileNameOf, type Layout } from './layout.ts';
import { StandIns } from './stand-ins.ts';

export interface Task {
  readonly script: Script;
  /** Moves an error to the file that the script was made from. */
  readonly relocate?: (message: string) => string;
}

/** Runs scripts on fixtures, and then the pipelines that they have not started. */
export async function load(tasks: readonly Task[], input: Layout['input'], engine: Engine): Promise<StandIns> {
  const parsed = tasks.map(({ script }) => within(script, () => engine.parser.parse(script.text)));
  const standIns = new StandIns(engine.parser, parsed.flat());
  const nothing = join(dirname(engine.resources.dataDirectory), 'no-input');
  await mkdir(nothing);
  engine.pipelines.planner.standIn = ({ spec, ...rest }, database) => {
    const into = spec.into.map((block) => ({ ...block, table: standIns.tableFor(block.table) }));
    const definition = { ...rest, spec: { ...spec, into, badData: undefined } };
    const folder = input.get(fileNameOf({ database, name: rest.name }));
    return !folder && spec.source.name === 'inline' ? definition : withFixtures(definition, folder ?? nothing);
  };

  const errors: string[] = [];
  const session = await engine.connect((output) => {
    if (output.kind === 'log' && output.level === 'error') errors.push(output.message);
  });
  const run = async ({ script, relocate = String }: Task, statements: readonly Statement[]): Promise<void> => {
    const succeeded = await session.execute({ ...script, untilIdle: true, sequential: true }, statements);
    if (!succeeded || !(await session.wait())) throw new PenstockError(errors.map(relocate).join('\n'));
  };
  try {
    for (const [index, task] of tasks.entries()) {
      const statements = within(task.script, () => parsed[index].flatMap((each) => standIns.statementsFor(each)));
      await run(task, statements);
    }
    const at = { line: 1, column: 1 };
    for (const { database, name, status, directory } of engine.pipelines.all()) {
      const start: Statement = { kind: 'start-pipeline', pipeline: { database, name, at }, text: '', at };
      if (status === 'CREATED') await run({ script: { text: '', directory } }, [start]);
    }
    return standIns;
  } finally {
    await session.interrupt();
    await session.close();
  }
}

function within<Result>({ origin }: Script, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof StatementError)) throw error;
    throw new PenstockError(`${origin}, line ${error.at.line}, column ${error.at.column}: ${error.message}`);
  }
}
