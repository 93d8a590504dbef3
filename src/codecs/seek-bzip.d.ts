// The package has no types, and only these of its methods decode a block at a time.
declare module 'seek-bzip' {
  export default class Bunzip {
    readonly reader: { read(bits: number): number };
    readonly streamCRC: number;
    /** Reads a stream's header. */
    constructor(
      input: { readByte(): number; read(into: Uint8Array, at: number, length: number): number },
      output: { writeByte(byte: number): void },
    );
    /** Reads a block, or else the mark that ends the stream. */
    _init_block(): boolean;
    /** Writes that block out, and checks it. */
    _read_bunzip(): void;
  }
}
