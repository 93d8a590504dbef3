import { type Location, StatementError } from '../../core/errors.ts';
import { type Expression, replacing } from '../../core/expression.ts';
import type { Path } from '../../core/field.ts';
import { binary, call, form } from '../build.ts';
import { fieldText } from './fields.ts';
import type { FileFormat, Substitute } from './file-format.ts';

export const FILENAME = 'metadata$filename';
export const ROW_NUMBER = 'metadata$file_row_number';
const KEYWORD_FUNCTION = /^(current_(date|time|timestamp)|localtime(stamp)?)$/;

export interface LoadedColumn {
  readonly name: string;
  readonly isBinary?: boolean;
}

/** Makes the expressions that read a format's fields by Databend's rules. */
export class Values {
  private readonly format: FileFormat;
  private readonly at: Location;

  constructor(format: FileFormat, at: Location) {
    this.format = format;
    this.at = at;
  }

  /** What a column takes from a record when there is no SELECT. */
  forColumn({ name, isBinary }: LoadedColumn, index: number): Expression {
    const { format, at } = this;
    const fallback: Expression = { kind: 'default', at };
    if (format.name !== 'delimited') return this.field([{ kind: 'name', name }], format.ifMissing, fallback);
    const ifMissing = format.ifMissing === 'null' && !format.isCounted ? 'field_default' : format.ifMissing;
    const decoder = isBinary ? `from_${format.binary}` : undefined;
    return this.field([{ kind: 'index', index: index + 1 }], ifMissing, fallback, decoder);
  }

  /** A column of a file that declares them. */
  column(name: string): Expression {
    return this.field([{ kind: 'name', name }], this.format.ifMissing);
  }

  /** `$n` and its steps. Except in delimited text, `$1` is the whole record. */
  selector(path: Path): Expression {
    const { format, at } = this;
    if (format.name === 'delimited') {
      if (path.length === 1) return this.field(path, format.ifMissing);
      throw new StatementError(`A field of CSV or TSV is text, so ${fieldText(path)} selects nothing.`, at);
    }
    const [first, ...steps] = path;
    if (first?.kind === 'index' && first.index === 1) return { kind: 'selector', path: steps, at };
    throw new StatementError('In this format $1 is the whole record, and $1:name is a field of it.', at);
  }

  /** `name` is in lower case. */
  metadata(name: string): Expression | undefined {
    const { at } = this;
    const of = (value: string): Expression => call('metadata', at, { kind: 'text', value, at });
    if (name === FILENAME) return of('relative_filename');
    return name === ROW_NUMBER ? binary('-', of('record_number'), { kind: 'constant', sql: '1', at }, at) : undefined;
  }

  /** Gives the selectors and names in an expression their meaning. */
  resolve(expression: Expression, parameters: readonly string[] = []): Expression {
    return replacing(expression, (each) => {
      const values = new Values(this.format, each.at);
      if (each.kind === 'selector') return values.selector(each.path);
      if (each.kind === 'lambda')
        return { ...each, body: this.resolve(each.body, [...parameters, ...each.parameters]) };
      if (each.kind !== 'name') return undefined;
      const name = each.name.toLowerCase();
      if (KEYWORD_FUNCTION.test(name) || parameters.some((parameter) => parameter.toLowerCase() === name)) return each;
      const known = values.metadata(name) ?? (this.format.hasColumns ? values.column(each.name) : undefined);
      if (known) return known;
      const advice = this.format.name === 'delimited' ? '$1, $2 and so on' : `$1:${each.name}`;
      throw new StatementError(`Only Parquet and ORC have columns to name. Write ${advice}.`, each.at);
    });
  }

  private field(path: Path, ifMissing: Substitute, fallback = this.null(), decoder?: string): Expression {
    const { at } = this;
    const { nullIf, ifNull, ifQuotedEmpty } = this.format;
    const selector: Expression = { kind: 'selector', path, at };
    const text = (value: string): Expression => ({ kind: 'text', value, at });
    const when = (test: Expression, result: Expression, otherwise: Expression): Expression => ({
      kind: 'case',
      branches: [{ when: test, result }],
      otherwise,
      at,
    });

    let value = decoder ? call(decoder, at, selector) : selector;
    if (nullIf) value = when({ kind: 'in', operand: selector, items: nullIf.map(text), at }, this.null(), value);
    if (ifQuotedEmpty === 'field_default') value = when(binary('=', selector, text(''), at), fallback, value);
    if (ifNull === 'field_default') value = when(form(at, ['(', ' IS NULL)'], selector), fallback, value);
    const present: Expression = { kind: 'present', path, at };
    const name = path[0].kind === 'name' ? path[0].name : '';
    const absent = {
      error: { kind: 'fault', message: `the record has no field ${name}. To allow that, state MISSING_FIELD_AS`, at },
      null: this.null(),
      string: text(''),
      field_default: fallback,
    } satisfies Record<Substitute, Expression>;
    const isPlain = absent[ifMissing].kind === 'constant' && ifNull !== 'field_default';
    return isPlain ? value : when(present, value, absent[ifMissing]);
  }

  private null(): Expression {
    return { kind: 'constant', sql: 'NULL', at: this.at };
  }
}
