import { join, resolve, sep } from 'node:path';
import { type Location, PenstockError } from '../../core/errors.ts';
import { fileFormatOf } from '../../sql/databend/file-format.ts';
import { checked } from '../../sql/databend/settings.ts';
import type { Located, Origin, Settings } from '../../sql/databend/statement.ts';
import { storageOf } from '../../sql/databend/storage.ts';
import { Connections } from '../connections.ts';
import { NamedObjects } from '../named-objects.ts';
import type { StageContext } from './execute.ts';

/** It has copies of its connection and format, so replacing those later does not change it. */
export interface StageDefinition extends Pick<Located, 'url' | 'connection' | 'format'> {
  readonly comment?: string;
}

const DEFAULT_FORMAT = { type: 'parquet' };
const STAGE = { url: 'text', connection: 'group', file_format: 'group or name', comment: 'text' } as const;
const ORIGIN = {
  connection: 'group',
  file_format: 'group or name',
  pattern: 'text',
  files: 'list',
  case_sensitive: [false],
} as const;

/** Stages, and the connections and formats that statements name with them. */
export class Stages {
  readonly connections: Connections;
  readonly stages: NamedObjects<StageDefinition>;
  readonly formats: NamedObjects<{ readonly settings: Settings }>;
  private readonly directory: string;

  constructor({ engine, script }: StageContext) {
    this.connections = new Connections(engine.store);
    this.stages = new NamedObjects(engine.store, 'stage');
    this.formats = new NamedObjects(engine.store, 'file format');
    this.directory = script.directory;
  }

  async define(settings: Settings, at: Location): Promise<StageDefinition> {
    const { url, connection, file_format: format, comment } = checked('STAGE', settings, STAGE);
    if (url === undefined)
      throw new PenstockError("There are no internal stages. For a folder, state URL = 'fs:///path/'.");
    const root = await this.rootOf(url, connection, at);
    if (!url.endsWith('/')) throw new PenstockError("A stage's URL ends in a slash.");
    return { ...root, format: (await this.formatOf(format, at)) ?? DEFAULT_FORMAT, comment };
  }

  async locate({ root, path, settings, at }: Origin): Promise<Located> {
    const { connection, file_format: format, pattern, files } = checked('Reading a stage', settings, ORIGIN);
    if ('stage' in root && connection) throw new PenstockError('A stage has its own CONNECTION. Only a URL takes one.');
    if ('stage' in root && root.stage === '~')
      throw new PenstockError("There is no stage @~. Make one with CREATE STAGE name URL = 'fs:///path/'.");
    const stage =
      'stage' in root
        ? await this.stages.get({ name: root.stage, at })
        : { ...(await this.rootOf(root.url, connection, at)), format: DEFAULT_FORMAT };
    const chosen = (await this.formatOf(format, at)) ?? stage.format;
    return { at, url: stage.url, connection: stage.connection, format: chosen, path, pattern, files };
  }

  private async rootOf(url: string, given: Settings = {}, at: Location): Promise<Pick<Located, 'url' | 'connection'>> {
    const { connection_name: name, ...others } = given;
    if (name !== undefined && Object.keys(others).length > 0)
      throw new PenstockError('CONNECTION takes a CONNECTION_NAME or settings, and not both.');
    const named = name === undefined ? undefined : await this.connections.get({ name: String(name), at });
    if (named && named.type !== 's3') throw new PenstockError(`Connection ${named.name} is not to S3.`);
    const connection = named?.options ?? given;
    const [source, { prefix }] = storageOf(url, connection);
    // A variable may yet make the path absolute.
    const isFixed = source === 'filesystem' && !String(prefix).startsWith('${');
    return { url: isFixed ? `fs://${join(resolve(this.directory, String(prefix)), sep)}` : url, connection };
  }

  private async formatOf(given: Settings | string | undefined, at: Location): Promise<Settings | undefined> {
    if (given === undefined) return undefined;
    const { format_name: name, ...others } = typeof given === 'string' ? { format_name: given } : given;
    if (name === undefined) return fileFormatOf(others) && others;
    if (Object.keys(others).length > 0)
      throw new PenstockError('FILE_FORMAT takes a FORMAT_NAME or options, and not both.');
    const isType = /^(csv|tsv|text|ndjson|parquet|orc|avro)$/i.test(String(name));
    if (isType && !(await this.formats.find(String(name)))) return { type: name };
    return (await this.formats.get({ name: String(name), at })).settings;
  }
}
