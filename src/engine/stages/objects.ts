import { PenstockError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { quoteText } from '../../core/sql-text.ts';
import { fileFormatOf } from '../../sql/databend/file-format.ts';
import { writeSettings } from '../../sql/databend/settings.ts';
import type { Creating, Settings, StageStatementOf } from '../../sql/databend/statement.ts';
import { type ConnectionDefinition, type Connections, connectionOf, describeOptions } from '../connections.ts';
import type { NamedObjects } from '../named-objects.ts';
import type { StageContext } from './execute.ts';
import { Stages } from './stages.ts';

type ObjectStatement = StageStatementOf<'create' | 'drop' | 'show'>;

interface Kind<Definition extends object> {
  readonly objects: NamedObjects<Definition>;
  define(statement: Creating & { readonly settings: Settings }): Definition | Promise<Definition>;
  /** What SHOW gives after the name. */
  readonly columns: Readonly<Record<string, (definition: Definition) => Json>>;
}

/** CREATE, DROP and SHOW of connections, stages and file formats. */
export function executeOnObject(statement: ObjectStatement, context: StageContext): Promise<void> {
  const stages = new Stages(context);
  switch (statement.type) {
    case 'connection':
      return execute(statement, context, {
        objects: stages.connections,
        define: (creating) => defineConnection(creating, stages.connections, context),
        columns: { storage_type: ({ type }) => type, storage_params: describeOptions },
      });
    case 'stage':
      return execute(statement, context, {
        objects: stages.stages,
        define: ({ settings, name }) => stages.define(settings, name.at),
        columns: {
          stage_type: () => 'External',
          url: ({ url }) => url,
          storage_params: ({ connection }) => describeOptions({ type: 's3', options: connection }),
          file_format_options: ({ format }) => writeSettings(format),
          comment: ({ comment }) => comment ?? null,
        },
      });
    case 'file format':
      return execute(statement, context, {
        objects: stages.formats,
        define: ({ settings }) => fileFormatOf(settings) && { settings },
        columns: { format_options: ({ settings }) => writeSettings(settings) },
      });
  }
}

async function execute<Definition extends object>(
  statement: ObjectStatement,
  context: StageContext,
  { objects, define, columns }: Kind<Definition>,
): Promise<void> {
  if (statement.action === 'drop') return objects.drop(statement.name, statement.ifExists);
  if (statement.action === 'create')
    return objects.create(statement, await define(statement), context.script.repeatable === true);
  const shown = statement.name ? [await objects.get(statement.name)] : await objects.all();
  const rows = shown.map((each) => [each.name, ...Object.values(columns).map((cellOf) => cellOf(each))]);
  return context.show({ columns: ['name', ...Object.keys(columns)], chunks: [rows] });
}

async function defineConnection(
  { name: { name }, settings, orReplace }: Creating & { readonly settings: Settings },
  connections: Connections,
  { engine, script }: StageContext,
): Promise<ConnectionDefinition> {
  const definition = connectionOf(settings);
  if (definition.type === 's3') return definition;
  const existing = await connections.find(name);
  const taken = `SELECT 1 FROM duckdb_schemas() WHERE lower(${quoteText(name)}) IN (lower(schema_name), lower(database_name))`;
  if (!existing && (await engine.warehouse.query(taken)).length > 0)
    throw new PenstockError(
      `The warehouse has a database or schema ${name}, so INTO ${name}.t could mean either. Choose another name.`,
    );
  return { ...definition, directory: (!orReplace && existing?.directory) || script.directory };
}
