import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { codeOf, messageOf } from '../core/errors.ts';
import type { Script } from '../engine/protocol.ts';
import { UsageError, type Work } from './usage.ts';

const PIPELINE_FILE = /\.(json|ya?ml)$/i;

export interface Task {
  readonly script: Script;
  /** Set where the script was made from a pipeline file, to which it moves the script's errors. */
  readonly relocate?: (message: string) => string;
}

/** Gives undefined where the statements are to come from a shell. */
export async function tasksOf({ name, files, texts, untilIdle }: Work): Promise<Task[] | undefined> {
  const manner = { repeatable: name === 'run', untilIdle, sequential: true };
  const typed = (text: string): Task => ({ script: { ...manner, text, directory: process.cwd() } });
  if (texts.length > 0) return texts.map(typed);
  if (files.length === 0) return process.stdin.isTTY ? undefined : [typed(await readText(process.stdin))];
  return Promise.all(files.map((file) => taskOfFile(file, manner)));
}

export async function taskOfFile(file: string, manner: Partial<Script>): Promise<Task> {
  const script = { ...manner, text: await read(file), origin: file, directory: dirname(resolve(file)) };
  if (!PIPELINE_FILE.test(file)) return { script };
  const { translatePipelineFile } = await import('../pipeline-file/translate.ts');
  const { text, relocate } = translatePipelineFile(script.text, file);
  return { script: { ...script, text }, relocate };
}

export function read(file: string): Promise<string> {
  return readFile(file, 'utf8').catch((error: unknown) => {
    throw new UsageError(
      codeOf(error) === 'ENOENT' ? `There is no file ${file}.` : `${file} cannot be read: ${messageOf(error)}`,
    );
  });
}
