import { PenstockError } from '../../core/errors.ts';
import { extensionOf } from '../../plan/recognize.ts';
import type { Engine } from '../engine.ts';
import { chooseFiles, objectOrFolder } from './choose-files.ts';
import { columnsOf } from './columns.ts';
import { agreed, type Examined, examineFile, examineTopic } from './examine.ts';
import { originOf, withOptions } from './location.ts';
import { Sampler } from './sampler.ts';
import { scriptOf, secretsOf } from './script.ts';
import { type Settings, statedIn } from './settings.ts';

export interface InitRequest {
  /** A path, or an s3:// or kafka:// URL. */
  readonly location: string;
  readonly name?: string;
  readonly settings: Settings;
}

const KEYWORDS = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'";

function nameFor(subject: string): string {
  const stem = subject.slice(0, subject.length - extensionOf(subject).ending.length).toLowerCase();
  const words = stem.match(/[\p{L}\p{M}\p{N}]+/gu)?.join('_') ?? '';
  return /^\p{L}/u.test(words) ? words : `data${words && '_'}${words}`;
}

/** Samples a source, and writes the script that makes a table for it and loads that. */
export async function draftScript(
  request: InitRequest,
  engine: Engine,
  warn: (message: string) => void,
): Promise<string> {
  const sampler = new Sampler(engine, warn);
  const origin = await originOf(request.location);
  const stated = statedIn(request.settings, origin.source);
  const given = withOptions(origin.source, stated.source);

  const examined: Examined[] = [];
  if (given.name === 'kafka') examined.push(await examineTopic(given, stated, sampler));
  else {
    const named = origin.undecided ? await objectOrFolder(given, origin.undecided, sampler) : given;
    const { source, files } = await chooseFiles(named, sampler, warn);
    for (const file of files) examined.push(...(await examineFile(source, file, stated, sampler)));
  }
  if (examined.length === 0) throw new PenstockError('There is nothing to sample: the files are blank.');

  const { source, format } = agreed(examined);
  const columns = await columnsOf(
    examined.map((each) => ({ ...each, format })),
    sampler,
  );
  const secrets = [source, format].flatMap(secretsOf);
  if (secrets.length > 0)
    warn(`the script has no secrets. Before you run it, set ${secrets.join(', ')} in the environment`);
  const keywords = new Set((await engine.warehouse.query(KEYWORDS)).map(([keyword]) => String(keyword)));
  const exact = withOptions(format, { exact_numbers: format.options.exact_numbers ?? true });
  return scriptOf({ name: request.name ?? nameFor(origin.subject), source, format: exact, columns }, keywords);
}
