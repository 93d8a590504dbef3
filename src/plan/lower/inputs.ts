import { type ConversionRules, convert, isInstant } from '../../../operators/transform/convert/convert.ts';
import type { DatePattern } from '../../../operators/transform/convert/date-pattern.ts';
import { matches, shown } from '../../../operators/transform/convert/sql.ts';
import { type InstantType, textToInstant } from '../../../operators/transform/convert/times.ts';
import {
  DECIMAL_COMMA,
  faultName,
  type Input,
  type Join,
  type Value,
  valueName,
} from '../../../operators/transform/select/plan.ts';
import {
  BOOLEAN,
  type ColumnType,
  isNested,
  isNumeric,
  JSON_TYPE,
  listType,
  readsNumbers,
  TEXT,
} from '../../core/column-type.ts';
import { PenstockError } from '../../core/errors.ts';
import { hasFastReader, type Path, type PathStep, selectorText, storageOf } from '../../core/field.ts';
import type { Format } from '../../core/format.ts';
import type { JsonObject } from '../../core/json.ts';
import type { TableColumn } from '../../core/target.ts';
import { parsedNested, readableOf, withLeaves } from './nested.ts';
import { converted, derive } from './value.ts';

type Unnumbered<Each> = Each extends Input ? Omit<Each, 'id'> : never;

/** The columns that a pipeline's expressions may ask of the extractor. Each is made once. */
export class Inputs {
  private readonly known = new Map<string, Input>();
  private readonly joins = new Map<string, Join>();
  private lastJoin = 0;
  private readonly format: Format;
  private readonly options: JsonObject;

  constructor(format: Format, options: JsonObject) {
    this.format = format;
    this.options = options;
  }

  /** Each element of a list in turn. */
  elementOf(list: Value, element: ColumnType): Value {
    const input = this.inputOf({ exploded: list, type: element }, list.sql);
    return {
      sql: valueName(input),
      type: element,
      inputs: [...list.inputs, input],
      fault: (hasDeclined) => (list.mayThrow || list.fault(hasDeclined) ? faultName(input) : undefined),
      mayThrow: false,
      isUntyped: list.isUntyped,
    };
  }

  join(wanted: Omit<Join, 'id'>): Join {
    const key = JSON.stringify([
      wanted.table,
      wanted.keys.map(({ column, value }) => [column.name, value.sql]),
      wanted.isSingle,
    ]);
    // Two LEFT JOINs multiply the rows even if they are alike.
    const join = (wanted.isSingle ? this.joins.get(key) : undefined) ?? { ...wanted, id: ++this.lastJoin };
    this.joins.set(key, join);
    return join;
  }

  /** A column of the row that a join finds. */
  columnOf(join: Join, { name, type }: TableColumn): Value {
    const input = this.inputOf({ joined: join, name, type }, `join ${join.id} ${name}`);
    const keys = join.keys.map(({ value }) => value);
    return {
      sql: valueName(input),
      type,
      inputs: [...new Set(keys.flatMap(({ inputs }) => inputs)), input],
      fault: (hasDeclined) =>
        join.isSingle || keys.some((key) => key.mayThrow || key.fault(hasDeclined)) ? faultName(input) : undefined,
      mayThrow: false,
    };
  }

  present(path: Path): Value {
    const flag = this.valueOf({ field: { path, type: BOOLEAN, isPresence: true }, type: BOOLEAN });
    return derive([flag], BOOLEAN, { value: `(${flag.sql} IS NOT NULL)` });
  }

  metadata(key: string, type: ColumnType): Value {
    return this.valueOf({ metadata: key, type });
  }

  /** The fields that `taken` does not select, as a JSON object. */
  rescued(taken: readonly PathStep[], rules: ConversionRules): Value {
    if (!this.format.rescues)
      throw new PenstockError("METADATA('rescued') needs delimited text, JSON, Avro, Parquet or ORC.");
    return converted(
      this.valueOf({ field: { path: [], type: JSON_TYPE, except: taken }, type: TEXT }),
      JSON_TYPE,
      rules,
    );
  }

  /** A selector's own type: unless the format knows better, text, in a list for each `[]`. */
  untyped(path: Path, rules: ConversionRules): Value {
    const own = this.format.typeOf?.(path, this.options);
    if (own) return this.typed(path, own, rules);
    const type = path.reduce((type, step) => (step.kind === 'each' ? listType(type) : type), TEXT);
    return { ...this.typed(path, type, rules), isUntyped: true };
  }

  typed(path: Path, type: ColumnType, rules: ConversionRules): Value {
    const own = this.format.typeOf?.(path, this.options);
    if (own && own.sql !== type.sql) return converted(this.typed(path, own, rules), type, rules);
    const dimensions = path.filter((step) => step.kind === 'each').length;
    if (dimensions > dimensionsOf(type)) {
      if (type.kind === 'text' || type.kind === 'json') return converted(this.untyped(path, rules), type, rules);
      throw new PenstockError(`${selectorText(path)} is an array, which does not convert to ${type.sql}.`);
    }
    if (type.kind === 'blob') return this.valueOf({ field: { path, type }, type });
    if (type.sql === 'VARIANT') return converted(this.typed(path, JSON_TYPE, rules), type, rules);
    if (isNested(type)) return this.nested(path, type, rules);
    const layout = isInstant(type) ? rules.dateFormat?.layout : undefined;
    const decimalComma = (readsNumbers(type) && rules.decimalSeparator === ',') || undefined;
    if (!hasFastReader(type) || (isInstant(type) && rules.dateFormat && !layout)) {
      const isNumeral = type.kind === 'text' && type.isNumeral;
      return converted(
        this.valueOf({
          field: {
            path,
            type: type.kind === 'json' || isNumeral ? type : TEXT,
            decimalComma: isNumeral ? decimalComma : undefined,
          },
          type: TEXT,
        }),
        type,
        rules,
      );
    }
    const variant = [rules.exact, type.kind === 'date' && rules.explicit];
    return this.valueOf(
      {
        field: { path, type, layout, decimalComma, keepsDigits: (isNumeric(type) && rules.keepsDigits) || undefined },
        type,
        convertDeclined: (text) => convert(text, TEXT, type, rules),
      },
      variant,
    );
  }

  /** Computed text is not respelled as a field is, so in a file with decimal commas `1.234` in it could be either. */
  unlessAmbiguous(text: Value, { pointIsDecimal, decimalSeparator }: ConversionRules): Value {
    if (pointIsDecimal || decimalSeparator || text.inputs.length === 0) return text;
    const comma = this.metadata(DECIMAL_COMMA, TEXT);
    const why = "' is ambiguous in a file that has decimal commas. State DECIMAL_SEPARATOR'";
    const fault = `CASE WHEN ${comma.sql} IS NOT NULL AND ${matches(text.sql, String.raw`\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*`)} THEN ${shown(text.sql)} || ${why} END`;
    return derive([text, comma], TEXT, { value: text.sql, fault });
  }

  /** A selector read in a date pattern, if the pattern has a fast reader. */
  inPattern(path: Path, type: InstantType, pattern: DatePattern): Value | undefined {
    const { layout } = pattern;
    if (!layout || this.format.typeOf?.(path, this.options) || path.some((step) => step.kind === 'each'))
      return undefined;
    const convertDeclined = (text: string) => textToInstant(text, type, { pattern, orIso: false, truncates: true });
    return this.valueOf({ field: { path, type, layout }, type, convertDeclined }, pattern.text);
  }

  private nested(path: Path, type: ColumnType, rules: ConversionRules): Value {
    const { hasBytes = false, readsNested } = this.format;
    const field = { path, type, decimalComma: rules.decimalSeparator === ',' || undefined };
    if (!readsNested) {
      const json = this.valueOf({ field, type: TEXT });
      const parsed = parsedNested(json.sql, type, hasBytes);
      return converted(derive([json], parsed.type, parsed), type, rules);
    }
    const readable = readableOf(type, rules);
    const convertDeclined = (json: string) => {
      const parsed = parsedNested(json, type, hasBytes);
      return convert(parsed.value, parsed.type, readable, rules);
    };
    const value = this.valueOf(
      { field: { ...field, storage: withLeaves(readable, storageOf) }, type: readable, convertDeclined },
      [rules.exact, rules.explicit],
    );
    return JSON.stringify(readable) === JSON.stringify(type) ? value : converted(value, type, rules);
  }

  private inputOf(wanted: Unnumbered<Input>, key: string): Input {
    const input: Input = this.known.get(key) ?? { ...wanted, id: this.known.size };
    this.known.set(key, input);
    return input;
  }

  protected valueOf(wanted: Unnumbered<Input>, variant?: unknown): Value {
    const problem = 'field' in wanted ? this.format.checkField?.(wanted.field, this.options) : undefined;
    if (problem) throw new PenstockError(problem);
    const input = this.inputOf(wanted, JSON.stringify([wanted, variant]));
    const mayDecline = 'convertDeclined' in input;
    return {
      sql: valueName(input),
      type: input.type,
      inputs: [input],
      fault: (hasDeclined) => (mayDecline && hasDeclined(input) ? faultName(input) : undefined),
      mayThrow: false,
    };
  }
}

function dimensionsOf(type: ColumnType): number {
  return type.kind === 'list' ? dimensionsOf(type.element) + 1 : 0;
}
