import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { PenstockError } from '../core/errors.ts';
import { type KeyPath, pathText } from './mistake.ts';

/** A YAML or JSON file, which knows the line of each of its keys. */
export class PipelineDocument {
  readonly value: unknown;
  private readonly file: string;
  private readonly lines = new LineCounter();
  private readonly document: Document;

  /** The parser's own messages quote the text, which may be a secret, so only their codes are shown. */
  constructor(text: string, file: string) {
    this.file = file;
    this.document = parseDocument(text, { lineCounter: this.lines, merge: true, stringKeys: true, logLevel: 'error' });
    const [fault] = [...this.document.errors, ...this.document.warnings];
    if (fault) {
      const { line, col } = this.lines.linePos(fault.pos[0]);
      const cause = fault.code
        .toLowerCase()
        .replaceAll('_', ' ')
        .replace(/\bchar\b/, 'character');
      throw new PenstockError(`${file}, line ${line}, column ${col}: This is not valid YAML or JSON (${cause}).`);
    }
    try {
      this.value = this.document.toJS();
    } catch {
      throw new PenstockError(
        `${file}: An alias has no anchor, or is used too often. Quote a value that starts with *.`,
      );
    }
  }

  /** Puts a path, and the line of as much of it as the file has, before a message. */
  placed(path: KeyPath, message: string): string {
    let node: unknown = this.document.contents;
    let offset = 0;
    for (const key of path) {
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
      node = isSeq(node) ? node.items[Number(key)] : pair?.value;
      const marker = pair?.key ?? node;
      if (isNode(marker)) offset = marker.range?.[0] ?? offset;
    }
    const place = path.length > 0 ? `, line ${this.lines.linePos(offset).line}: ${pathText(path)}` : '';
    return `${this.file}${place}: ${message}`;
  }
}
