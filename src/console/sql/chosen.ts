import type { EditorState } from '@codemirror/state';
import { language } from './highlight.tsx';

const CREATES_PIPELINE = /^CREATE\s+(OR\s+REPLACE\s+)?(\w+\s+)?PIPELINE\b/i;

/** What comes before is blanked and not cut, so that the daemon's lines and columns are the editor's. */
function inPlace(state: EditorState, { from, to }: { from: number; to: number }): string {
  return state.sliceDoc(0, from).replace(/[^\n]/g, ' ') + state.sliceDoc(from, to);
}

/** The selection, or else everything. */
export function textToRun(state: EditorState): string {
  return state.selection.main.empty ? state.doc.toString() : inPlace(state, state.selection.main);
}

/** The selection, or else the CREATE PIPELINE that the cursor is in or after, or else the first. */
export function textToPreview(state: EditorState): string {
  const { empty, head } = state.selection.main;
  const statements = language.parser.parse(state.doc.toString()).topNode.getChildren('Statement');
  const creations = statements.filter(({ from, to }) => CREATES_PIPELINE.test(state.sliceDoc(from, to)));
  const creation = creations.findLast(({ from }) => from <= head) ?? creations[0];
  return empty && creation ? inPlace(state, creation) : textToRun(state);
}
