import { PenstockError } from '../../core/errors.ts';
import { plural } from '../../core/names.ts';
import type { Mentioned } from '../pipelines.ts';
import type { StageContext } from '../stages/execute.ts';
import { type Attribution, attributionsOf, type Uncountable } from './attribution.ts';
import { type Book, type Books, booksOf, type Subject } from './books.ts';
import { type Check, unchecked } from './check.ts';
import { recountRejects, recountRows, rowsIn } from './recount.ts';

const ACCOUNTS = 'target source_name status loaded filtered rejected position skipped pending unit detail'.split(' ');
const CHECKS = 'target check source_name result expected found detail'.split(' ');
const MOST_NAMED = 10;

const isCountable = (each: Attribution | Uncountable): each is Attribution => 'by' in each;

/** Shows what became of every file or partition in each target, and then the recounts. A mismatch fails it. */
export async function audit(pipeline: Mentioned, { engine, show, warn }: StageContext): Promise<void> {
  const entry = engine.pipelines.get(pipeline);
  const graph = await engine.pipelines.planner.planStored(entry);
  const subject = { engine, entry, graph };
  const attributions = attributionsOf(subject);
  const { books, moves } = await booksOf(subject, attributions.filter(isCountable));
  const now = engine.pipelines.find(entry);
  if (now?.id !== entry.id || now.alteredAt !== entry.alteredAt)
    throw new PenstockError(`Pipeline ${graph.name} was changed during the audit. Run it again.`);

  const unit = graph.hasPartitions ? 'offsets' : 'bytes';
  const accounts = books.flatMap(({ target, accounts: own }) =>
    own.map(({ name, status, loaded, filtered, rejected, position, skipped, pending, message = null }) => {
      return [target, name, status, loaded, filtered, rejected, position, skipped, pending, unit, message];
    }),
  );
  await show({ columns: ACCOUNTS, chunks: [accounts] });

  const checks = books.flatMap((book) =>
    [...sourceChecks(book), ...targetChecks(subject, book, moves, attributions)].map((check) => ({ ...check, book })),
  );
  const rows = checks.map(({ book, name, source = null, result, expected = null, found = null, detail = null }) => {
    return [book.target, name, source, result, expected, found, detail];
  });
  await show({ columns: CHECKS, chunks: [rows] });

  const open = checks.filter(({ result }) => result === 'NOT CHECKED');
  if (open.length > 0) warn(`${plural(open.length, 'check')} of pipeline ${graph.name} could not be made`);
  // A client that shows only the failure, as the console does, must still learn what is wrong.
  const mismatches = checks.filter(({ result }) => result === 'MISMATCH');
  if (mismatches.length === 0) return;
  const named = mismatches
    .slice(0, MOST_NAMED)
    .map(({ name, source, detail }) => `the ${name}${source ? ` from ${source}` : ''}: ${detail}`);
  const others = mismatches.length > MOST_NAMED ? ` (and ${plural(mismatches.length - MOST_NAMED, 'other')})` : '';
  throw new PenstockError(`The audit of pipeline ${graph.name} failed at ${named.join('; at ')}${others}.`);
}

function sourceChecks({ survey, sourceFault }: Book): Check[] {
  const name = 'pending input';
  if (!survey) return [unchecked(name, sourceFault ?? 'this source cannot be listed outside a run')];
  return survey.problems.map((problem) => unchecked(name, problem));
}

function targetChecks(
  subject: Subject,
  book: Book,
  moves: Books['moves'],
  all: readonly (Attribution | Uncountable)[],
): Check[] {
  const { holdings, targetFault = 'this type of target cannot be recounted', connection } = book;
  if (!holdings)
    return [
      unchecked('all', `${targetFault}. Its figures are the checkpoints', which follow the target furthest behind`),
    ];
  const own = all.filter(({ table }) => table.connection === connection);
  const tables = own.flatMap((each) => {
    if (!isCountable(each)) return unchecked(rowsIn(each.table), each.reason);
    const groups = holdings.tallies[own.filter(isCountable).indexOf(each)];
    if (typeof groups === 'string') return unchecked(rowsIn(each.table), groups);
    return recountRows(subject, book, moves, each, groups);
  });
  return [...recountRejects(subject, book, holdings), ...tables];
}
