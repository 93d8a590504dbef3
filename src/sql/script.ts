import type { IToken } from 'chevrotain';
import { StatementError } from '../core/errors.ts';
import { suggest } from '../core/names.ts';
import { databend } from './databend/dialect.ts';
import { opensPipelineStatement } from './pipeline-opening.ts';
import { type OptionNames, PipelineParser } from './pipeline-parser.ts';
import { singleStore } from './singlestore/dialect.ts';
import type { Statement } from './statement.ts';
import { endOf, locationOf, Semicolon, tokenize, Unclosed } from './tokens.ts';
import { inspectWarehouseStatement } from './warehouse-statement.ts';

const OUR_WORDS = [
  'CREATE',
  'PIPELINE',
  'PIPELINES',
  'PIPELINE_STATUS',
  'CONTINUOUS',
  'START',
  'STOP',
  'PREVIEW',
  'SELECT',
  'TABLE',
];

export class ScriptParser {
  private readonly optionNames: OptionNames;
  private parser: PipelineParser | undefined;

  constructor(optionNames: OptionNames) {
    this.optionNames = optionNames;
  }

  /** Builds the grammar, which a plain query does not need. */
  prepare(): PipelineParser {
    this.parser ??= new PipelineParser(this.optionNames);
    return this.parser;
  }

  parse(script: string): Statement[] {
    const groups: IToken[][] = [[]];
    for (const token of tokenize(script)) {
      if (token.tokenType === Unclosed)
        throw new StatementError(`This ${token.image} is never closed.`, locationOf(token));
      if (token.tokenType === Semicolon) groups.push([]);
      else groups[groups.length - 1].push(token);
    }
    return groups.filter((tokens) => tokens.length > 0).map((tokens) => this.statementOf(tokens, script));
  }

  private statementOf(tokens: IToken[], script: string): Statement {
    const written = {
      text: script.slice(tokens[0].startOffset, endOf(tokens[tokens.length - 1])),
      at: locationOf(tokens[0]),
    };
    const inDialect = singleStore.parse(tokens, written.text) ?? databend.parse(tokens, written.text);
    if (inDialect) return { ...inDialect, ...written };
    if (!opensPipelineStatement(tokens)) return { ...written, ...inspectWarehouseStatement(tokens, written.text) };
    return { ...this.prepare().parse(tokens), ...written };
  }
}

/** Whether typed text ends with a semicolon that is outside every quote and comment. */
export function isComplete(text: string): boolean {
  const tokens = tokenize(text);
  return (
    tokens.length === 0 ||
    (tokens.at(-1)?.tokenType === Semicolon && !tokens.some(({ tokenType }) => tokenType === Unclosed))
  );
}

/** A hint for a word at which the warehouse's parser gave up, which may be one of ours, misspelt. */
export function suggestKeyword(word: string): string {
  const hint = word.length > 3 && !OUR_WORDS.includes(word.toUpperCase()) ? suggest(word, OUR_WORDS) : '';
  return hint.includes('?') ? hint : '';
}
