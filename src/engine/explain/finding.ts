import { seekStatement } from '../../core/message.ts';
import { plural } from '../../core/names.ts';
import { quoteText } from '../../core/sql-text.ts';
import { fileColumnsIn } from '../../plan/file-columns.ts';
import type { Account } from '../audit/account.ts';
import type { Subject } from '../audit/books.ts';

export interface Finding {
  /** A `problem` keeps something from loading now, and a `warning` may come to. */
  readonly level: 'problem' | 'warning' | 'info';
  readonly subject: string;
  readonly text: string;
  /** The statement that mends it, or else shows what to mend. */
  readonly statement?: string;
}

export function rejectsQuery({ entry }: Subject, sourceName?: string): string {
  const only = sourceName === undefined ? '' : ` AND source_name = ${quoteText(sourceName)}`;
  return `SELECT source_name, record_number, column_name, error_message FROM sys.pipeline_errors WHERE pipeline_id = ${quoteText(entry.id)}${only}`;
}

export function countsText({ loaded, filtered, rejected }: Pick<Account, 'loaded' | 'filtered' | 'rejected'>): string {
  return `${plural(loaded, 'record')} loaded, ${filtered} filtered and ${rejected} rejected`;
}

/** What is wrong with one file or partition, if anything is. */
export function troubleWith({ engine, entry, graph }: Subject, account: Account): Finding | undefined {
  const { name: subject, status, message: text = status, risk } = account;
  const start = engine.pipelines.runs.of(entry) ? undefined : `START PIPELINE ${graph.name}`;
  if (graph.hasPartitions && status === 'FAILED')
    return { level: 'problem', subject, text, statement: seekStatement(graph.name, subject, 'earliest') };
  if (risk) return { level: 'warning', subject, text: risk, statement: start };
  if (status === 'VANISHED') return { level: 'warning', subject, text: `${text}. Put it back, and it goes on` };
  if (status === 'WAITING') return { level: 'info', subject, text };
  if (status === 'FAILED') {
    const statement = start && `${start} ERROR FILE_ERROR TOLERATE`;
    return {
      level: 'problem',
      subject,
      text: `${text}. Mend the file${start ? ', or go on without it' : ''}`,
      statement,
    };
  }
  if (status !== 'CHANGED') return undefined;
  // A rollup cannot forget a file.
  if (graph.rollup) return { level: 'problem', subject, text };
  if (typeof fileColumnsIn(engine.pipelines.planner.statementOf(entry).spec, graph) !== 'string')
    return {
      level: 'problem',
      subject,
      text: `${text}. RETRACT FILE takes its old rows out, and the new content then loads`,
      statement: `ALTER PIPELINE ${graph.name} RETRACT FILE ${quoteText(subject)}`,
    };
  return {
    level: 'problem',
    subject,
    text: `${text}. DROP FILE loads it afresh, and leaves its old rows`,
    statement: `ALTER PIPELINE ${graph.name} DROP FILE ${quoteText(subject)}`,
  };
}
