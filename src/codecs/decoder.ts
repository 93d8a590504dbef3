/** A cursor over the bytes that are to be decoded. */
export interface Input {
  readonly position: number;
  readonly remaining: number;
  /** The next bytes: at least `least`, or all that remain. They are valid until the next call. */
  peek(least: number): Promise<Buffer>;
  skip(count: number): void;
}

/** Says that decoding can start afresh at the input's position. */
export const RESTART = Symbol('restart');

/**
 * Decodes the rest of its input, a bounded piece at a time. A piece is valid until the next is asked for.
 * Damage throws `UnreadableFile`, perhaps only at the end: no piece is to be trusted before that.
 */
export type Decoder = (input: Input) => AsyncGenerator<Uint8Array | typeof RESTART, void>;

/** Unpacks one member, frame or stream, and leaves the input just after it. */
export type MemberUnpacker = (input: Input) => AsyncGenerator<Uint8Array, void>;

/** What is wrong with packed bytes. */
export class Damage extends Error {}

export const CUT_SHORT = 'it is cut short';
