import { expect, test } from 'vitest';
import { quoteText } from '../../src/core/sql-text.ts';
import { Workspace } from '../support/workspace.ts';
import { CASES } from './cases.ts';

const isRefusal = ([, result]) => result instanceof RegExp;

test('pipelines give each result, and reject each bad value with its reason', async () => {
  const workspace = await Workspace.open();
  const records = CASES.flatMap(([, , results], index) => Object.entries(results).map((entry) => ({ index, entry })));
  const valueIn = (index, text) => (CASES[index][0].includes('[]($a)') ? JSON.parse(text) : text);
  const { rows, errors } = await workspace.load({
    columns: CASES.map(([, type], index) => `c${index} ${type}`).join(', '),
    format: 'json',
    select: CASES.map(([sql], index) => sql.replaceAll('$a', () => `$a${index}`)).join(', '),
    content: records
      .map(({ index, entry: [text] }) => `${JSON.stringify({ [`a${index}`]: valueIn(index, text) })}\n`)
      .join(''),
  });
  // Every other field of a record is missing, and NULL passes through every function.
  expect(rows).toEqual(
    records
      .filter(({ entry }) => !isRefusal(entry))
      .map(({ index, entry: [, result] }) => CASES.map((_, column) => (column === index ? result : null))),
  );
  expect(errors.sort((left, right) => left.line - right.line).map(({ column, message }) => [column, message])).toEqual(
    records
      .filter(({ entry }) => isRefusal(entry))
      .map(({ index, entry }) => [`c${index}`, expect.stringMatching(entry[1])]),
  );
});

test('queries give the same results, and fail for the same reasons', async () => {
  const workspace = await Workspace.open();
  for (const [sql, , results] of CASES) {
    const query = (texts) =>
      workspace.column(`SELECT ${sql.replaceAll('$a', 'a')} FROM unnest([${texts}]::VARCHAR[]) AS t(a)`);
    const good = Object.entries(results).filter((entry) => !isRefusal(entry));
    expect(await query([...good.map(([text]) => quoteText(text)), 'NULL']), sql).toEqual([
      ...good.map(([, result]) => result),
      null,
    ]);
    for (const [text, reason] of Object.entries(results).filter(isRefusal)) {
      const message = await query([quoteText(text)]).catch((error) => error.message.split('\n')[0]);
      expect(message, sql).toMatch(reason);
    }
  }
});
