import type { Decoded, GroupDecoder } from '../core/container.ts';
import { UnreadableFile } from '../core/errors.ts';
import type { DecodeJob, DecodeStep } from './worker-messages.ts';

/** A worker's part in extracting groups: it keeps its place in each between steps. */
export class GroupSteps {
  private readonly decode: GroupDecoder;
  private readonly open = new Map<number, AsyncIterator<Decoded, void>>();

  constructor(decode: GroupDecoder) {
    this.decode = decode;
  }

  async step({ group, data }: DecodeJob): Promise<DecodeStep> {
    try {
      if (data) this.open.set(group, this.decode(data));
      return { decoded: (await this.open.get(group)?.next())?.value ?? undefined };
    } catch (error) {
      if (error instanceof UnreadableFile) return { decoded: undefined, damage: error.message };
      throw error;
    }
  }

  forget(group: number): void {
    this.open.delete(group);
  }
}
