/** Options of every source of files. */
export const fileOptions = {
  on_file_change: {
    description:
      'What to do with a loaded file that is rewritten: `HOLD` it and report it as CHANGED, or `APPEND` it as a new file.',
    type: 'string',
    enum: ['hold', 'append'],
    default: 'hold',
  },
} as const;

export interface FileOptions {
  readonly on_file_change: 'hold' | 'append';
  readonly settle_seconds?: number;
}
