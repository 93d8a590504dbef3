import { type ColumnType, isNested } from '../../../src/core/column-type.ts';
import { type Field, selectorText } from '../../../src/core/field.ts';
import type { Format } from '../../../src/core/format.ts';
import { matchName, suggest } from '../../../src/core/names.ts';
import { type DelimitedOptions, delimitedOptions } from './options.ts';
import type { DelimitedScanner } from './scanner.ts';

async function createScanner(options: DelimitedOptions, fields: readonly Field[]): Promise<DelimitedScanner> {
  const { DelimitedScanner } = await import('./scanner.ts');
  return new DelimitedScanner(options, fields);
}

function hasMembers(type: ColumnType): boolean {
  return type.kind === 'list' ? hasMembers(type.element) : isNested(type);
}

export const delimited: Format<DelimitedOptions> = {
  names: ['delimited', 'csv'],
  options: delimitedOptions,
  pointIsDecimal: false,
  rescues: true,
  survey: async (...given) => (await import('./survey.ts')).survey(...given),

  checkOptions(options) {
    const { field_delimiter, record_delimiter, field_optionally_enclosed_by: quote, escape_char } = options;
    if (options.header && options.headers) return 'State only one of HEADER and HEADERS.';
    if (options.escape_sequences && (!escape_char || escape_char === quote))
      return 'ESCAPE_SEQUENCES needs an ESCAPE_CHAR that is not the quote character.';
    if (
      escape_char &&
      [field_delimiter, record_delimiter].some((delimiter) => delimiter?.startsWith(escape_char)) &&
      !/^\\[a-z]$/.test(field_delimiter ?? '')
    )
      return 'A delimiter starts with the escape character.';
    if (new Set([options.open_array, options.close_array, options.array_element_delimiter]).size < 3)
      return 'OPEN_ARRAY, CLOSE_ARRAY and ARRAY_ELEMENT_DELIMITER must differ.';
    if (field_delimiter === undefined) return undefined;
    if (/^\\[a-z]$/.test(field_delimiter)) {
      return `FIELD_DELIMITER '${field_delimiter}' is a backslash and a letter. Write e'${field_delimiter}'.`;
    }
    if (quote && field_delimiter.includes(quote)) return 'FIELD_DELIMITER holds the quote character.';
    const terminators = record_delimiter === undefined ? ['\n', '\r'] : [record_delimiter];
    return terminators.some((terminator) => field_delimiter.includes(terminator))
      ? 'FIELD_DELIMITER holds the record delimiter.'
      : undefined;
  },

  checkField({ path, type }, { header, headers }) {
    const selector = selectorText(path);
    if (path.slice(1).some(({ kind }) => kind !== 'each'))
      return `A delimited field has no parts, so ${selector} selects nothing. Quote a name that has dots in it.`;
    if (hasMembers(type) || (path.length === 0 && isNested(type)))
      return `A delimited field cannot be read as ${type.sql}. Split it with a function such as string_split.`;
    if (path[0]?.kind !== 'name' || header) return undefined;
    if (!headers) return `${selector} selects by name, which needs the HEADER option.`;
    const matches = matchName(headers, path[0].name).length;
    if (matches > 1) return `${selector} is ambiguous: HEADERS has that name ${matches} times.`;
    return matches === 0 ? `HEADERS has no ${selector}.${suggest(path[0].name, headers)}` : undefined;
  },

  scanning: {
    createScanner,
    createSplitter({ record_delimiter }) {
      const terminator = Buffer.from(record_delimiter ?? '\n');
      return (bytes) => {
        const last = bytes.lastIndexOf(terminator);
        if (last >= 0) return last + terminator.length;
        return record_delimiter === undefined ? bytes.lastIndexOf('\r') + 1 : 0;
      };
    },
  },

  messaging: {
    createScanner,
    async checkOptions({ header, num_header_lines }) {
      return header || num_header_lines > 0
        ? 'HEADER and NUM_HEADER_LINES are for files: a message is one record.'
        : undefined;
    },
  },
};
