import { StatementError } from '../../core/errors.ts';
import type { Component } from '../statement.ts';
import type { Clauses } from './clauses.ts';
import { component, type Values } from './component.ts';

const CSV_DEFAULTS = {
  field_delimiter: '\t',
  record_delimiter: '\n',
  field_optionally_enclosed_by: '',
  escape_char: '\\',
  empty_field_as_null: false,
  extra_fields: 'reject',
  trim_whitespace: false,
  skip_empty_lines: false,
  skip_empty_rows: false,
};

/** Where MySQL's name for a character set means another elsewhere. UTF-8 needs no stating. */
const CHARSETS: Readonly<Record<string, string | undefined>> = {
  utf8: undefined,
  utf8mb3: undefined,
  utf8mb4: undefined,
  binary: undefined,
  latin1: 'windows-1252',
  utf16: 'utf-16be',
  ucs2: 'utf-16be',
  utf32: 'utf-32be',
};

export function formatName({ format }: Clauses): string {
  return format?.name.toLowerCase() ?? 'csv';
}

export function formatOf(clauses: Clauses, registryLogin: Values): Component {
  const { csv, avro, mapping } = clauses;
  const format = { name: formatName(clauses), at: (clauses.format ?? clauses.source).at };
  if (format.name !== 'csv' && csv.length > 0) throw new StatementError('This clause is for FORMAT CSV.', csv[0].at);
  if (format.name !== 'avro' && avro.length > 0)
    throw new StatementError('This clause is for FORMAT AVRO.', avro[0].at);
  const charset = clauses.charset?.toLowerCase() ?? 'utf8';
  const charset_name = Object.hasOwn(CHARSETS, charset) ? CHARSETS[charset] : charset;
  switch (format.name) {
    case 'csv': {
      const { escape_char, field_optionally_enclosed_by: quote } = {
        ...CSV_DEFAULTS,
        ...Object.fromEntries(csv.map(({ name, value }) => [name, value])),
      };
      const hasSequences = escape_char !== '' && escape_char !== quote;
      return component(
        format,
        { ...CSV_DEFAULTS, charset_name, escape_sequences: hasSequences, num_fields: mapping?.length },
        csv,
      );
    }
    case 'json': {
      const takesWhole = mapping?.some(({ path }) => path?.length === 0);
      return component(format, { charset_name, values_as_strings: true, unwrap_array: takesWhole ? false : undefined });
    }
    case 'avro':
      return component(format, { charset_name, ...registryLogin }, avro);
    case 'parquet':
      return component(format, { charset_name });
    default:
      throw new StatementError('FORMAT takes CSV, JSON, AVRO or PARQUET.', format.at);
  }
}
