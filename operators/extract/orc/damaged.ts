import { UnreadableFile } from '../../../src/core/errors.ts';

export function damaged(reason: string): UnreadableFile {
  return new UnreadableFile(`the ORC file is damaged: ${reason}`);
}
