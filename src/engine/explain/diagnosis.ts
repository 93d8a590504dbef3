import { plural } from '../../core/names.ts';
import { type Book, type Books, type Subject, totalOf } from '../audit/books.ts';
import { countsText, type Finding, rejectsQuery, troubleWith } from './finding.ts';

const MOST_STREAMS = 20;

/** Why a pipeline is or is not moving. Statements that mend its parts come before the one that starts it. */
export function diagnose(subject: Subject, all: Books): Finding[] {
  const { books } = all;
  const streams = distinct(
    books.flatMap(({ accounts }) => accounts.flatMap((each) => troubleWith(subject, each) ?? [])),
  );
  const worst = [
    ...streams.filter(({ level }) => level !== 'info'),
    ...streams.filter(({ level }) => level === 'info'),
  ];
  const more = worst.length - MOST_STREAMS;
  const rest: Finding = {
    level: worst[MOST_STREAMS]?.level,
    subject: 'source',
    text: `${more} more are not shown`,
    statement: `AUDIT PIPELINE ${subject.graph.name}`,
  };
  return distinct([
    ...books.flatMap((book) => [...outages(book), ...emptiness(subject, book)]),
    ...worst.slice(0, MOST_STREAMS),
    ...(more > 0 ? [rest] : []),
    stateOf(subject, all),
  ]);
}

/** Targets mostly agree. */
export function distinct(findings: readonly Finding[]): Finding[] {
  return [...new Map(findings.map((finding) => [`${finding.subject}\n${finding.text}`, finding])).values()];
}

export function outages({ target, targetFault, sourceFault, survey }: Book): Finding[] {
  const ofSource = sourceFault ? [sourceFault] : (survey?.problems ?? []);
  return [
    ...ofSource.map((text): Finding => ({ level: 'problem', subject: 'source', text })),
    ...(targetFault ? [{ level: 'problem', subject: `target ${target}`, text: targetFault } as const] : []),
  ];
}

/** Why a target gets no rows from a pipeline that is in order. */
function emptiness(subject: Subject, { target, survey, accounts }: Book): Finding[] {
  const definition = `EXPORT PIPELINE ${subject.graph.name}`;
  const change = 'Change the definition with CREATE OR REPLACE PIPELINE';
  if (survey?.problems.length === 0 && survey.streams.size === 0) {
    const text = `nothing matches ${survey.label}. ${change}, unless its input is still to come`;
    return [{ level: 'problem', subject: 'source', text, statement: definition }];
  }
  const [loaded, filtered, rejected] = (['loaded', 'filtered', 'rejected'] as const).map((each) =>
    totalOf(accounts, each),
  );
  if (loaded > 0 || filtered + rejected === 0) return [];
  const cause = rejected > 0 ? 'See why they were rejected' : `No record passes WHERE. ${change}`;
  const text = `${countsText({ loaded, filtered, rejected })}. ${cause}`;
  const statement = rejected > 0 ? rejectsQuery(subject) : definition;
  return [{ level: 'problem', subject: `target ${target}`, text, statement }];
}

export function stateOf({ engine, entry, graph }: Subject, { books, isBlocked }: Books): Finding {
  const subject = 'pipeline';
  const start = `START PIPELINE ${graph.name}`;
  const run = engine.pipelines.runs.of(entry)?.run;
  const { status, message } = engine.pipelines.find(entry) ?? entry;
  const isSeen = books.every(({ survey }) => survey);
  const pending = Math.max(...books.map(({ accounts }) => totalOf(accounts, 'pending')));
  const amount = plural(pending, graph.hasPartitions ? 'offset' : 'byte');
  const backlog = !isSeen ? '' : pending > 0 ? `, with ${amount} pending` : ', with nothing pending';
  const has = (wanted: string): boolean =>
    books.some(({ accounts }) => accounts.some((each) => each.status === wanted));
  if (run?.outage)
    return { level: 'problem', subject, text: `it is waiting out an outage, and goes on by itself: ${run.outage}` };
  if (run) return { level: 'info', subject, text: `it is ${run.isStopping ? 'stopping' : 'running'}${backlog}` };
  if (status === 'FAILED') {
    const drop = `DROP PIPELINE ${graph.name}`;
    const lacksTable = message?.includes(`To load afresh, run ${drop}`);
    const skipsFiles = !graph.hasPartitions && has('FAILED');
    const clauses = [isBlocked && 'LIMIT -1', skipsFiles && 'FILE_ERROR TOLERATE'].filter(Boolean).join(' ');
    const statement = lacksTable ? drop : clauses ? `${start} ERROR ${clauses}` : start;
    return { level: 'problem', subject, text: `it failed: ${message}`, statement };
  }
  if (status === 'COMPLETED' && pending === 0)
    return {
      level: 'info',
      subject,
      text: `it has completed${backlog}`,
      statement: has('CHANGED') ? start : undefined,
    };
  const state = status === 'CREATED' ? 'has not been started' : status === 'COMPLETED' ? 'has completed' : 'is stopped';
  return { level: 'problem', subject, text: `it ${state}${backlog}${message ? `. ${message}` : ''}`, statement: start };
}
