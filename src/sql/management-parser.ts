import { EOF, type IOrAlt, tokenMatcher } from 'chevrotain';
import { StatementError } from '../core/errors.ts';
import type { Seek } from '../core/message.ts';
import type { FileErrors } from '../core/source.ts';
import { ExpressionParser } from './expression-parser.ts';
import { refuse, refuseAlteration } from './refusals.ts';
import type { BackfillTable, PipelineReference, PipelineStatement, RangeEnd, StartClauses } from './statement.ts';
import { Additive, Comma, Dot, Keyword, locationOf, Numeral, Text, Word } from './tokens.ts';

const UNIT_SECONDS: Readonly<Record<string, number>> = { DAY: 86_400, HOUR: 3600, MINUTE: 60, SECOND: 1 };
const MOST_DAYS = 36_500;

/** The statements that work on a stored pipeline. Words that are not keywords are known by their text. */
export abstract class ManagementParser extends ExpressionParser {
  protected managementStatements(): IOrAlt<PipelineStatement>[] {
    return [
      { ALT: () => this.SUBRULE(this.start) },
      { ALT: () => this.SUBRULE(this.stop) },
      { ALT: () => this.SUBRULE(this.drop) },
      { ALT: () => this.SUBRULE(this.alter) },
      { ALT: () => this.SUBRULE(this.show) },
      { ALT: () => this.SUBRULE(this.inspect) },
    ];
  }

  protected readonly pipeline = this.RULE('pipeline', (): PipelineReference => {
    const first = this.SUBRULE(this.name);
    const second = this.OPTION(() => this.CONSUME(Dot) && this.SUBRULE1(this.name));
    return second ? { name: second.name, at: first.at, database: first.name } : first;
  });

  protected readonly limit = this.RULE('limit', (least: number): number => {
    const at = locationOf(this.CONSUME(Keyword.LIMIT));
    const limit = this.SUBRULE(this.number);
    return this.ACTION(() => {
      if (Number.isSafeInteger(limit) && limit >= least) return limit;
      throw new StatementError(`This limit is a whole number from ${least}.`, at);
    });
  });

  protected readonly number = this.RULE('number', (): number => {
    const sign = this.OPTION(() => this.CONSUME(Additive).image) ?? '';
    return Number(sign + this.CONSUME(Numeral).image.replaceAll('_', ''));
  });

  private readonly start = this.RULE('start', (): PipelineStatement => {
    this.CONSUME(Keyword.START);
    if (this.takes('ALL PIPELINES')) return { kind: 'start-pipelines', onlyFailed: false };
    if (this.takes('FAILED PIPELINES')) return { kind: 'start-pipelines', onlyFailed: true };
    this.CONSUME(Keyword.PIPELINE);
    this.takes('IF NOT RUNNING');
    const pipeline = this.SUBRULE(this.pipeline);
    return { kind: 'start-pipeline', pipeline, ...this.SUBRULE(this.startClauses) };
  });

  private readonly startClauses = this.RULE('startClauses', (): StartClauses => {
    let clauses: StartClauses = {};
    this.MANY({
      GATE: () => this.isWord(1, /^(ERROR|FILE_ERROR|FOREGROUND|USING|ON)$/i),
      DEF: () => {
        clauses = { ...clauses, ...this.SUBRULE(this.startClause) };
      },
    });
    return clauses;
  });

  private readonly startClause = this.RULE('startClause', (): StartClauses => {
    const word = this.CONSUME(Word).image.toUpperCase();
    const fileErrors = (): FileErrors =>
      this.oneOf('FAIL', 'SKIP_MISSING_FILE', 'TOLERATE').toLowerCase() as FileErrors;
    return this.ACTION((): StartClauses => {
      if (word === 'FOREGROUND')
        return this.comes('LIMIT') ? refuse('LIMIT n BATCHES', this.LA(1)) : { foreground: true };
      if (word === 'FILE_ERROR') return { fileErrors: fileErrors() };
      if (word === 'ERROR') {
        const first = this.takes('FILE_ERROR') ? { fileErrors: fileErrors() } : undefined;
        return first && !this.comes('LIMIT')
          ? first
          : { ...first, errorLimit: this.SUBRULE(this.limit, { ARGS: [-1] }) };
      }
      this.oneOf(word === 'ON' ? 'COMPLETION' : 'LOADERS');
      if (word === 'ON') this.oneOf('NO_FLUSH', 'FLUSH_AND_WAIT', 'FLUSH_AND_RETURN');
      else {
        do this.isNext(1, Text) ? this.SUBRULE(this.text) : this.SUBRULE(this.name);
        while (this.takes(','));
      }
      return {};
    });
  });

  private readonly stop = this.RULE('stop', (): PipelineStatement => {
    this.CONSUME(Keyword.STOP);
    if (this.takes('ALL PIPELINES')) return { kind: 'stop-pipelines' };
    this.CONSUME(Keyword.PIPELINE);
    this.takes('IF RUNNING');
    const pipeline = this.SUBRULE(this.pipeline);
    this.takes('IF RUNNING');
    return { kind: 'stop-pipeline', pipeline };
  });

  private readonly drop = this.RULE('drop', (): PipelineStatement => {
    this.CONSUME(Keyword.DROP);
    if (this.takes('DATABASE')) {
      const ifExists = this.takes('IF EXISTS');
      return { kind: 'drop-database', database: this.SUBRULE(this.name), ifExists };
    }
    this.CONSUME(Keyword.PIPELINE);
    const ifExists = this.takes('IF EXISTS');
    const pipelines: PipelineReference[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: Comma, DEF: () => pipelines.push(this.SUBRULE(this.pipeline)) });
    return { kind: 'drop-pipeline', pipelines, ifExists };
  });

  private readonly alter = this.RULE('alter', (): PipelineStatement => {
    this.CONSUME(Keyword.ALTER);
    this.CONSUME(Keyword.PIPELINE);
    const pipeline = this.SUBRULE(this.pipeline);
    return this.ACTION((): PipelineStatement => {
      if (this.takes('RENAME TO')) return { kind: 'rename-pipeline', pipeline, to: this.SUBRULE(this.pipeline) };
      if (this.takes('SET OFFSETS')) return { kind: 'set-offsets', pipeline, seek: this.SUBRULE(this.seek) };
      if (this.takes('SET ERROR RETENTION'))
        return { kind: 'set-error-retention', pipeline, seconds: this.retentionSeconds() };
      const kind = this.takes('DROP FILE') ? 'drop-file' : this.takes('RETRACT FILE') && 'retract-file';
      if (kind) {
        const { value, at } = this.SUBRULE(this.text);
        return { kind, pipeline, file: { name: value, at } };
      }
      if (this.comes('DROP PARTITION')) refuse('ALTER PIPELINE … DROP PARTITION', this.LA(1));
      if (this.comes('DROP ORPHAN')) refuse('ALTER PIPELINE … DROP ORPHAN FILES', this.LA(1));
      const words = [this.LA(1), this.LA(2)].filter((token) => tokenMatcher(token, Word));
      if (words.length === 0)
        this.oneOf('RENAME TO', 'SET OFFSETS', 'SET ERROR RETENTION', 'DROP FILE', 'RETRACT FILE');
      return refuseAlteration(words.map(({ image }) => image.toUpperCase()).join(' '), words[0]);
    });
  });

  private readonly seek = this.RULE(
    'seek',
    (): Seek =>
      this.OR<Seek>({
        ERR_MSG: 'EARLIEST, LATEST, TIMESTAMP or a JSON object of offsets in single quotes',
        DEF: [
          {
            GATE: () => this.comes('TIMESTAMP'),
            ALT: () => this.CONSUME(Word) && { kind: 'timestamp', value: this.SUBRULE(this.text).value },
          },
          {
            GATE: () => this.isWord(1, /^(earliest|latest)$/i),
            ALT: () => ({ kind: 'offsets', value: this.CONSUME1(Word).image }),
          },
          { ALT: () => ({ kind: 'offsets', value: this.SUBRULE1(this.text).value }) },
        ],
      }),
  );

  private readonly show = this.RULE('show', (): PipelineStatement => {
    this.CONSUME(Keyword.SHOW);
    if (this.takes('CREATE PIPELINE')) return { kind: 'export-pipeline', pipeline: this.SUBRULE(this.pipeline) };
    return this.OR<PipelineStatement>([
      { ALT: () => this.CONSUME(Keyword.PIPELINES) && { kind: 'show', view: 'pipelines' } },
      { ALT: () => this.CONSUME(Keyword.PIPELINE_STATUS) && { kind: 'show', view: 'pipeline_status' } },
    ]);
  });

  /** AUDIT, EXPLAIN, EXPORT, REPLAY, TEST and CLEAR. */
  private readonly inspect = this.RULE('inspect', (): PipelineStatement => {
    const first = this.CONSUME(Word);
    const verb = first.image.toUpperCase();
    this.CONSUME(Keyword.PIPELINE);
    if (verb === 'CLEAR') return this.oneOf('ERRORS') && { kind: 'clear-errors' };
    const pipeline = this.SUBRULE(this.pipeline);
    if (verb === 'EXPORT') return { kind: 'export-pipeline', pipeline };
    if (verb === 'AUDIT') return { kind: 'audit-pipeline', pipeline };
    if (verb === 'REPLAY') {
      if (this.oneOf('ERRORS', 'FROM') === 'FROM') return this.backfill(pipeline);
      if (!this.takes('WHERE')) return { kind: 'replay-errors', pipeline };
      if (this.isNext(1, EOF)) throw new StatementError('WHERE needs a condition.', locationOf(this.here()));
      const conditionAt = this.LA(1).startOffset - first.startOffset;
      while (!this.isNext(1, EOF)) this.SKIP_TOKEN();
      return { kind: 'replay-errors', pipeline, conditionAt };
    }
    if (verb === 'EXPLAIN') {
      const file = this.takes('FILE') ? this.SUBRULE(this.text) : undefined;
      return { kind: 'explain-pipeline', pipeline, file: file && { name: file.value, at: file.at } };
    }
    return { kind: 'test-pipeline', pipeline, limit: this.OPTION(() => this.SUBRULE(this.limit, { ARGS: [0] })) };
  });

  private backfill(pipeline: PipelineReference): PipelineStatement {
    const from = this.rangeEnd();
    this.oneOf('TO');
    const to = this.rangeEnd();
    this.oneOf('INTO');
    const into: BackfillTable[] = [];
    do {
      const at = locationOf(this.here());
      into.push({ table: this.dottedName(), own: this.takes('FOR') ? this.dottedName() : undefined, at });
    } while (this.takes(','));
    const force = this.takes('FORCE');
    return { kind: 'replay-range', pipeline, from, to, into, force, ...this.SUBRULE(this.startClauses) };
  }

  private rangeEnd(): RangeEnd {
    const at = locationOf(this.here());
    const word = this.isNext(1, Numeral)
      ? 'OFFSET'
      : this.oneOf('EARLIEST', 'LATEST', 'OFFSET', 'OFFSETS', 'TIMESTAMP', 'FILE');
    if (word === 'EARLIEST' || word === 'LATEST') return { kind: 'edge', value: word.toLowerCase(), at };
    const value = word === 'OFFSET' ? String(this.SUBRULE(this.number)) : this.SUBRULE(this.text).value;
    return { kind: word.toLowerCase() as RangeEnd['kind'], value, at };
  }

  private dottedName(): string[] {
    const parts = [this.SUBRULE(this.name).name];
    while (this.takes('.')) parts.push(this.SUBRULE(this.name).name);
    return parts;
  }

  private retentionSeconds(): number | undefined {
    if (this.takes('FOREVER')) return undefined;
    const at = locationOf(this.here());
    const count = this.isNext(1, Numeral) ? this.SUBRULE(this.number) : 0;
    const unit = Object.keys(UNIT_SECONDS).find((name) => this.takes(name) || this.takes(`${name}S`));
    const seconds = count * (UNIT_SECONDS[unit ?? ''] ?? 0);
    if (Number.isInteger(count) && seconds >= 1 && seconds <= MOST_DAYS * UNIT_SECONDS.DAY) return seconds;
    throw new StatementError(
      `A retention is FOREVER, or a whole number of DAYS, HOURS, MINUTES or SECONDS, from 1 second to ${MOST_DAYS} days.`,
      at,
    );
  }
}
