import { PenstockError } from '../../../src/core/errors.ts';

const COMMENT = /--[^\n]*|\/\*[\s\S]*?\*\//;
const PIECE = /'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|[\w$\u00a1-\uffff]+|\S/;
const NEXT = new RegExp(`${COMMENT.source}|(${PIECE.source})`, 'g');

/** Cuts SQL into words, quoted texts, symbols and whole parentheses. */
export function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 1: piece, index } of text.matchAll(NEXT)) {
    if (!piece) continue;
    if (depth === 0) start = index;
    depth += Number(piece === '(') - Number(piece === ')');
    if (depth < 0) break;
    if (depth === 0) pieces.push(text.slice(start, index + piece.length));
  }
  if (depth !== 0) throw new PenstockError('The parentheses of the table do not match.');
  return pieces;
}

/** The pieces of each item between a piece's parentheses. */
export function itemsOf(group: string): string[][] {
  const items: string[][] = [[]];
  for (const piece of piecesOf(group.slice(1, -1)))
    if (piece === ',') items.push([]);
    else items[items.length - 1].push(piece);
  return items.filter(({ length }) => length > 0);
}

export function unquoted(piece: string): string {
  const [quote] = piece;
  return /['"`]/.test(quote) ? piece.slice(1, -1).replaceAll(quote + quote, quote) : piece;
}

/** Takes the pieces that come first, if each matches its pattern. */
export function take(pieces: string[], ...patterns: RegExp[]): string[] | undefined {
  return patterns.every((pattern, index) => pattern.test(pieces[index] ?? ''))
    ? pieces.splice(0, patterns.length)
    : undefined;
}
