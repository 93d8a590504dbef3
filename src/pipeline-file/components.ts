import type { Json } from '../core/json.ts';
import type { Expression } from './formulas.ts';
import { type KeyPath, Mistake } from './mistake.ts';
import type { PipelineFile, Settings } from './shape.ts';

export interface Setting {
  readonly value: Json;
  readonly path: KeyPath;
}

/** A source or a format as SQL has it, with the place of each part in the file. */
export interface Component {
  readonly name: string;
  readonly path: KeyPath;
  readonly options: Options;
}

const SORTS: Settings = { lexicographic: 'filename', metadata: 'modified', extract_timestamp: 'path_timestamp' };

class Options extends Map<string, Setting> {
  constructor(...sections: readonly (readonly [Settings, KeyPath])[]) {
    super(
      sections.flatMap(([settings, path]) =>
        Object.entries(settings).map(([key, value]): [string, Setting] => [key, { value, path: [...path, key] }]),
      ),
    );
  }

  take(key: string): Setting | undefined {
    const setting = this.get(key);
    this.delete(key);
    return setting;
  }

  /** Sets an option that the file states under another name. */
  add(option: string, setting: Setting): void {
    if (this.has(option)) throw new Mistake(setting.path, `This says the same as ${option}. State only one.`);
    this.set(option, setting);
  }

  rename(key: string, option: string, convert: (value: Json) => Json = (value) => value): void {
    const setting = this.take(key);
    if (setting) this.add(option, { ...setting, value: convert(setting.value) });
  }
}

export function kafkaSource({ source }: PipelineFile, id: string, topic: string): Component {
  const { type, kafka, ...own } = source;
  const { 'bootstrap.servers': servers, ...config } = (kafka ?? {}) as Settings;
  const options = new Options([own, ['source']]);
  const path = ['source', 'kafka'];
  options.add('topic', { value: topic, path: ['transform', 'topics', topic] });
  if (servers !== undefined) options.add('bootstrap_servers', { value: servers, path: [...path, 'bootstrap.servers'] });
  if (Object.keys(config).length > 0) options.add('config', { value: JSON.stringify(config), path });
  if (!('group.id' in config) && !options.has('group_id')) options.add('group_id', { value: `ocient-lat-${id}`, path });
  return { name: type, path: ['source'], options };
}

export function fileSource({ source }: PipelineFile, group: string): Component {
  const { type, file_groups: groups = {}, ...shared } = source;
  const path = ['source', 'file_groups', group];
  const options = new Options([shared, ['source']], [groups[group], path]);
  const prefix = String(options.get('prefix')?.value ?? '').replace(/[^/]$/, '$&/');
  // The prefix may start the pattern, or each of its alternatives.
  const belowPrefix = (pattern: Json): string => `|${pattern}`.replaceAll(`|${prefix}`, '|').slice(1);
  if (options.take('file_matcher_syntax')?.value === 'regex')
    options.rename('file_matcher_pattern', 'filter_regex', belowPrefix);
  else options.rename('file_matcher_pattern', 'filter', (pattern) => fromJavaGlob(belowPrefix(pattern)));
  options.rename('sort_type', 'sort_by', (sort) => SORTS[sort as string]);
  return { name: type === 'local' ? 'filesystem' : type, path, options };
}

/** In Java `**` crosses folders even in the middle of a name, as in `**.csv`. */
function fromJavaGlob(glob: string): string {
  return glob
    .split('/')
    .map((segment) => (segment === '**' ? segment : segment.replaceAll('**', '{*,*/**/*}')))
    .join('/');
}

export function formatOf({ extract = {} }: PipelineFile, group: string, expressions: readonly Expression[]): Component {
  const path = ['extract', group];
  const options = new Options([Object.hasOwn(extract, group) ? extract[group] : {}, path]);
  const name = String(options.take('record_type')?.value ?? 'json');
  options.rename('empty_as_null', 'empty_field_as_null');
  options.rename('skip_blank_lines', 'skip_empty_lines');
  options.rename('headers', 'headers', (names) => (names as Json[]).map((each, index) => each ?? `#${index + 1}`));

  const excluded = (options.take('exclude_columns')?.value ?? []) as string[];
  const user = expressions.find(({ fields }) => fields.some((field) => excluded.includes(field)));
  if (user) throw new Mistake(user.path, 'This uses a field that is in exclude_columns.');

  // With no `headers`, the names are in the header lines.
  const lines = options.get('num_header_lines');
  const needsNames = /^(delimited|csv)$/.test(name) && expressions.some(({ fields }) => fields.length > 0);
  if (needsNames && lines?.value && !options.has('headers') && !options.has('header'))
    options.add('header', { ...lines, value: true });
  return { name, path, options };
}
