import { StatementError } from '../../core/errors.ts';
import { Numeral } from '../tokens.ts';
import type { Clause } from './clauses.ts';

interface Part {
  readonly option: string;
  readonly takes?: readonly [RegExp, string];
}

const DELIMITER = [/^.{1,16}$/su, 'from 1 to 16 characters'] as const;
const QUOTE: Part = { option: 'field_optionally_enclosed_by', takes: [/^[!-~]?$/, 'one ASCII character, or none'] };

/** A clause of one or more parts, each of some words and a string. */
function madeOf(parts: Readonly<Record<string, Part>>): Clause {
  return (cursor, { csv }) => {
    const next = (): string | undefined => Object.keys(parts).find((words) => cursor.take(words));
    let words: string | undefined = next() ?? cursor.fail(Object.keys(parts).join(' or '));
    for (; words; words = next()) {
      const { option, takes } = parts[words];
      const { value, at } = cursor.string();
      if (takes && !takes[0].test(value)) throw new StatementError(`${words} takes ${takes[1]}.`, at);
      if (csv.some(({ name }) => name === option)) throw new StatementError(`${words} is given twice.`, at);
      csv.push({ name: option, value, at });
    }
  };
}

const fields = madeOf({
  'TERMINATED BY': { option: 'field_delimiter', takes: DELIMITER },
  'ENCLOSED BY': QUOTE,
  'OPTIONALLY ENCLOSED BY': QUOTE,
  'ESCAPED BY': { option: 'escape_char', takes: [/^[!-/:-@[-`{-~]?$/, 'one ASCII symbol, or none'] },
});

export const CSV_CLAUSES: Readonly<Record<string, Clause>> = {
  FIELDS: fields,
  COLUMNS: fields,
  LINES: madeOf({
    'STARTING BY': { option: 'line_prefix' },
    'TERMINATED BY': { option: 'record_delimiter', takes: DELIMITER },
  }),
  'TRAILING NULLCOLS': (_, { csv }, at) => csv.push({ name: 'missing_fields_as_null', value: true, at }),
  'NULL DEFINED BY': (cursor, { csv }, at) => {
    const { value } = cursor.string();
    csv.push(value ? { name: 'null_strings', value: [value], at } : { name: 'empty_field_as_null', value: true, at });
    if (cursor.take('OPTIONALLY ENCLOSED'))
      csv.push({ name: value ? 'quoted_null_strings' : 'quoted_empty_field_as_null', value: true, at });
  },
  IGNORE: (cursor, { csv }, at) => {
    if (!cursor.is(Numeral)) {
      throw new StatementError(
        'IGNORE, which alters bad records to fit, is not supported. SKIP ALL ERRORS sets them aside, and TRAILING NULLCOLS pads short ones.',
        at,
      );
    }
    csv.push({ name: 'num_header_lines', value: cursor.count(), at });
    if (!cursor.take('ROWS')) cursor.expect('LINES');
  },
};
