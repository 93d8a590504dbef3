import type { IToken } from 'chevrotain';
import { StatementError } from '../core/errors.ts';
import type { IntoBlock } from '../core/expression.ts';
import type { Json } from '../core/json.ts';
import { suggest } from '../core/names.ts';
import { IntoParser } from './into-parser.ts';
import { isRefused, refuse, refuseOpening } from './refusals.ts';
import type { Component, Option, PipelineMode, PipelineSpec, PipelineStatement } from './statement.ts';
import { Comma, Comparison, Dot, Keyword, LeftBracket, locationOf, RightBracket, Word } from './tokens.ts';

/** What the grammar needs to know of the options that sources and formats declare. */
export interface OptionNames {
  /** An option whose name is several words, such as `on_file_change`. */
  readonly phrases: readonly string[];
  /** Options whose value may be a bare word. The others need a constant, or stand alone for true. */
  readonly worded: readonly string[];
}

const SECTION_WORDS = ['SOURCE', 'MONITOR', 'EXTRACT', 'FORMAT', 'INTO', 'INSERT', 'LIMIT', 'SELECT'];
const TUNING = /^(CORES|PARTITIONS|BATCH_SIZE|RECORD_NUMBER_FORMAT)$/i;

/** The statements that define a pipeline, in Penstock's own form, which is Ocient's. */
export class PipelineParser extends IntoParser {
  private readonly optionNames: OptionNames;

  constructor(optionNames: OptionNames) {
    super();
    this.optionNames = optionNames;
    this.performSelfAnalysis();
  }

  parse(tokens: IToken[]): PipelineStatement {
    refuseOpening(tokens);
    return this.parseWith(this.statement, tokens);
  }

  private readonly statement = this.RULE(
    'statement',
    (): PipelineStatement =>
      this.OR<PipelineStatement>([
        { ALT: () => this.SUBRULE(this.create) },
        { ALT: () => this.SUBRULE(this.preview) },
        { GATE: () => this.comes('DIFF'), ALT: () => this.SUBRULE(this.diff) },
        ...this.managementStatements(),
      ]),
  );

  private readonly create = this.RULE('create', (): PipelineStatement => {
    this.CONSUME(Keyword.CREATE);
    if (this.takes('DATABASE')) {
      const ifNotExists = this.takes('IF NOT EXISTS');
      return { kind: 'create-database', database: this.SUBRULE(this.name), ifNotExists };
    }
    const orReplace = this.OPTION(() => this.CONSUME(Keyword.OR) && this.CONSUME(Keyword.REPLACE)) !== undefined;
    const mode = this.OR<PipelineMode | undefined>([
      { ALT: () => this.CONSUME(Keyword.BATCH) && this.CONSUME(Keyword.PIPELINE) && 'batch' },
      { ALT: () => this.CONSUME(Keyword.CONTINUOUS) && this.CONSUME1(Keyword.PIPELINE) && 'continuous' },
      { ALT: () => this.CONSUME2(Keyword.PIPELINE) && undefined },
    ]);
    const ifNotExists = this.takes('IF NOT EXISTS');
    const pipeline = this.SUBRULE(this.pipeline);
    this.SUBRULE(this.tuning);
    const badData = this.SUBRULE(this.badData);
    const source = this.SUBRULE(this.source);
    return {
      kind: 'create-pipeline',
      pipeline,
      orReplace,
      ifNotExists,
      spec: { mode, ...badData, source, ...this.SUBRULE(this.rest) },
    };
  });

  private readonly preview = this.RULE('preview', (): PipelineStatement => {
    this.CONSUME(Keyword.PREVIEW);
    this.CONSUME(Keyword.PIPELINE);
    const pipeline = this.SUBRULE(this.pipeline);
    this.SUBRULE(this.tuning);
    // A preview keeps no bad record, and so sends none.
    this.SUBRULE(this.badData);
    const source = this.OPTION(() => this.SUBRULE(this.source));
    const early = this.OPTION1(() => this.SUBRULE(this.limit, { ARGS: [0] }));
    const rest = this.OPTION2({ GATE: () => source !== undefined, DEF: () => this.SUBRULE(this.rest) });
    this.ACTION(() => this.refuseClause());
    const late = this.OPTION3(() => this.SUBRULE1(this.limit, { ARGS: [0] }));
    return this.ACTION(() => {
      if (source && !rest) throw new StatementError('EXTRACT is missing after the source.', source.at);
      return { kind: 'preview-pipeline', pipeline, spec: source && rest && { source, ...rest }, limit: late ?? early };
    });
  });

  private readonly diff = this.RULE('diff', (): PipelineStatement => {
    this.CONSUME(Word);
    this.CONSUME(Keyword.PIPELINE);
    const pipeline = this.SUBRULE(this.pipeline);
    const source = this.OPTION(() => this.SUBRULE(this.source));
    const format = this.OPTION1(() => this.SUBRULE(this.format));
    const into: IntoBlock[] = [];
    this.MANY(() => into.push(this.SUBRULE(this.into)));
    const limit = this.OPTION2(() => this.SUBRULE(this.limit, { ARGS: [0] }));
    return this.ACTION(() => {
      if (!source && !format && into.length === 0)
        throw new StatementError('DIFF needs a new SOURCE, EXTRACT or INTO.', locationOf(this.here()));
      return { kind: 'diff-pipeline', pipeline, spec: { source, format, into: into[0] && into }, limit };
    });
  });

  /** Clauses that only share out the vendor's work. They are no part of the definition. */
  private readonly tuning = this.RULE('tuning', (): void => {
    this.MANY({ GATE: () => this.isWord(1, TUNING), DEF: () => this.SUBRULE(this.setting) });
    this.ACTION(() => this.refuseClause());
  });

  private readonly badData = this.RULE('badData', (): Pick<PipelineSpec, 'badData'> | undefined =>
    this.OPTION({
      GATE: () => this.isWord(1, /^BAD_DATA_TARGET$/i),
      DEF: () => this.CONSUME(Word) && { badData: this.SUBRULE(this.component) },
    }),
  );

  private refuseClause(): void {
    const word = this.LA(1).image.toUpperCase();
    if (isRefused(word)) refuse(word, this.LA(1));
  }

  private readonly source = this.RULE('source', (): Component => {
    this.CONSUME(Keyword.SOURCE);
    const source = this.SUBRULE(this.component);
    const monitor = this.OPTION({ GATE: () => this.comes('MONITOR'), DEF: () => this.SUBRULE(this.monitor) });
    return this.ACTION(() => (monitor ? monitored(source, monitor) : source));
  });

  private readonly monitor = this.RULE('monitor', (): Component => {
    const first = this.CONSUME(Word);
    this.ACTION(() => this.comes('SQS') && refuse('MONITOR SQS', first));
    return this.SUBRULE(this.component);
  });

  private readonly format = this.RULE('format', (): Component => {
    this.CONSUME(Keyword.EXTRACT);
    this.CONSUME(Keyword.FORMAT);
    return this.SUBRULE(this.component);
  });

  private readonly rest = this.RULE('rest', (): Pick<PipelineSpec, 'format' | 'into'> => {
    const format = this.SUBRULE(this.format);
    const into: IntoBlock[] = [];
    this.AT_LEAST_ONE({ ERR_MSG: 'an option or INTO', DEF: () => into.push(this.SUBRULE(this.into)) });
    return { format, into };
  });

  private readonly component = this.RULE('component', (): Component => {
    const at = this.ACTION(() => locationOf(this.LA(1)));
    const name = this.OR({
      ERR_MSG: 'a name',
      DEF: [{ ALT: () => this.CONSUME(Word).image }, { ALT: () => this.SUBRULE(this.text).value }],
    });
    const options: Option[] = [];
    this.OPTION({
      GATE: () => name.toUpperCase() === 'INLINE',
      DEF: () => options.push({ name: 'data', value: this.SUBRULE1(this.text).value, at }),
    });
    this.MANY({
      GATE: () => !SECTION_WORDS.includes(this.LA(1).image.toUpperCase()),
      DEF: () => options.push(this.SUBRULE(this.setting)),
    });
    return this.ACTION(() => {
      // A misspelt section word has been taken for an option.
      const stray =
        this.isNext(1, Keyword.FORMAT, Keyword.SELECT, Dot) &&
        options.findLast((option) => suggest(option.name, SECTION_WORDS).includes('?'));
      if (stray)
        throw new StatementError(
          `Unexpected ${stray.name.toUpperCase()}.${suggest(stray.name, SECTION_WORDS)}`,
          stray.at,
        );
      return {
        name: name.toLowerCase(),
        at,
        options: options.toSorted((left, right) => (left.name < right.name ? -1 : 1)),
      };
    });
  });

  private readonly setting = this.RULE('setting', (): Option => {
    this.ACTION(() => this.refuseClause());
    const first = this.CONSUME(Word);
    let name = first.image.toLowerCase();
    this.MANY({
      GATE: () =>
        this.optionNames.phrases.some((phrase) =>
          `${phrase}_`.startsWith(`${name}_${this.LA(1).image.toLowerCase()}_`),
        ),
      DEF: () => {
        name += `_${this.CONSUME1(Word).image.toLowerCase()}`;
      },
    });
    this.OPTION({ GATE: () => this.LA(1).image === '=', DEF: () => this.CONSUME(Comparison) });
    const value = this.OR<Json>([
      { ALT: () => this.SUBRULE(this.constant) },
      { GATE: () => this.optionNames.worded.includes(name), ALT: () => this.CONSUME2(Word).image.toLowerCase() },
      { ALT: () => true },
    ]);
    return { name, value, at: locationOf(first) };
  });

  private readonly constant = this.RULE(
    'constant',
    (): Json =>
      this.OR<Json>([
        { ALT: () => this.SUBRULE(this.text).value },
        { ALT: () => this.SUBRULE(this.number) },
        { ALT: () => this.CONSUME(Keyword.TRUE) && true },
        { ALT: () => this.CONSUME(Keyword.FALSE) && false },
        {
          ALT: () => {
            const items: Json[] = [];
            this.CONSUME(LeftBracket);
            this.MANY_SEP({ SEP: Comma, DEF: () => items.push(this.SUBRULE(this.constant)) });
            this.CONSUME(RightBracket);
            return items;
          },
        },
      ]),
  );
}

/** A monitor's options are its source's, under longer names. */
function monitored(source: Component, { name, options, at }: Component): Component {
  if (name !== 'kafka') throw new StatementError(`There is no monitor ${name.toUpperCase()}. Use MONITOR KAFKA.`, at);
  if (source.name !== 's3') throw new StatementError('MONITOR is for an S3 source. Leave it out.', at);
  if (options.length === 0) throw new StatementError('MONITOR KAFKA needs BOOTSTRAP_SERVERS and TOPIC.', at);
  return {
    ...source,
    options: [...source.options, ...options.map((each) => ({ ...each, name: `monitor_${each.name}` }))],
  };
}
