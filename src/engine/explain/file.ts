import { isAbsolute, resolve } from 'node:path';
import { plural } from '../../core/names.ts';
import type { Account } from '../audit/account.ts';
import { type Books, orFault, type Subject } from '../audit/books.ts';
import { distinct, outages, stateOf } from './diagnosis.ts';
import { countsText, type Finding, rejectsQuery, troubleWith } from './finding.ts';

/** Why one file has or has not loaded. */
export async function explainFile(subject: Subject, all: Books, written: string): Promise<Finding[]> {
  const { books } = all;
  const names = fullNamesOf(subject, written);
  const isCalled = (name: string) => (account: Account) => account.name === name || account.loadedAs === name;
  const name = [written, ...names].find((each) => books.some(({ accounts }) => accounts.some(isCalled(each))));
  const faults = books.flatMap(outages);
  if (name === undefined) return distinct([...faults, await absence(subject, written, names)]);
  const held = books.flatMap(({ target, accounts }) =>
    accounts.filter(isCalled(name)).map((account) => ({ target, account })),
  );
  return distinct([
    ...faults,
    ...held.flatMap(({ target, account }) =>
      [progressOf(subject, target, account), troubleWith(subject, account) ?? []].flat(),
    ),
    ...(held.some(({ account }) => account.pending !== 0) ? [stateOf(subject, all)] : []),
  ]);
}

/** A name may be in full, from the folder of the pipeline's script, or from PREFIX. */
function fullNamesOf({ entry, graph }: Subject, written: string): string[] {
  const root = graph.source.files?.root;
  if (root === undefined) return [];
  if (isAbsolute(root)) return [resolve(entry.directory, written), resolve(root, written)];
  return written.startsWith(root) ? [written] : written.includes('://') ? [] : [root + written];
}

async function absence({ engine, graph }: Subject, written: string, names: readonly string[]): Promise<Finding> {
  const { files } = graph.source;
  for (const name of files ? names : []) {
    const [reason, fault] = await orFault(Promise.resolve(files?.whyPassedOver(name, engine.resources.dataDirectory)));
    if (fault) return { level: 'problem', subject: 'source', text: fault };
    const statement = `EXPORT PIPELINE ${graph.name}`;
    if (reason) return { level: 'problem', subject: name, text: `not loaded: ${reason}`, statement };
  }
  const where = files ? ` in ${files.root}` : '';
  return { level: 'problem', subject: written, text: `not loaded: there is no such file${where}` };
}

function progressOf(subject: Subject, target: string, account: Account): Finding {
  const { name, status, pending, rejected, loadedAs, message } = account;
  const rest = pending ? `, with ${plural(pending, 'byte')} pending` : '';
  const renamed = loadedAs !== undefined && loadedAs !== name ? `. It was loaded as ${loadedAs}` : '';
  const remark = message && !troubleWith(subject, account) ? `; ${message}` : '';
  return {
    level: rejected > 0 ? 'warning' : 'info',
    subject: name,
    text: `${status} in ${target}: ${countsText(account)}${rest}${remark}${renamed}`,
    statement: rejected > 0 ? rejectsQuery(subject, loadedAs) : undefined,
  };
}
