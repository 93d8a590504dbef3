import type { Client } from '../engine/protocol.ts';

/** What a process wants the data directory for. */
export type Purpose = 'run' | 'shell' | 'statements';

export interface Attachment {
  readonly client: Client;
  /** This process holds the directory, so the pipelines run in it. */
  readonly isHolder: boolean;
  /** Stops the client's pipelines, and in the holder everyone's. */
  interrupt(): Promise<void>;
  /** The holder first waits for what other clients have under way. */
  close(): Promise<void>;
}
