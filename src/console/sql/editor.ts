import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from '@codemirror/view';
import type { Failure } from '../api/types.ts';
import { stored } from '../stored.ts';
import { highlighter, language, TOKENS } from './highlight.tsx';

export const draft = stored(sessionStorage, 'draft');

const THEME = EditorView.theme({
  '&': { height: '100%' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.65' },
  '.cm-content': { padding: '12px 0', caretColor: 'var(--text)' },
  '.cm-gutters': { background: 'var(--surface)', color: 'var(--muted)', border: 'none', padding: '0 8px' },
  '.cm-placeholder': { color: 'var(--muted)' },
  '.cm-tooltip': { background: 'var(--surface)', border: '1px solid var(--line)' },
  '.cm-lintRange-error': {
    background: 'color-mix(in srgb, var(--bad) 18%, transparent)',
    textDecoration: 'underline wavy var(--bad)',
  },
  ...Object.fromEntries(TOKENS.map((token) => [`.${token.class}`, { color: `var(--${token.class})` }])),
});

// Left to replace coloured text by itself, Chromium writes style attributes, which breaches the Content-Security-Policy.
const TYPING_OVER = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== 'insertText' || !data || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

export function editorIn(host: HTMLElement, onRun: () => void, onPreview: () => void): EditorView {
  const binding = (key: string, action: () => void) => ({
    key,
    run() {
      action();
      return true;
    },
  });
  // In a document CodeMirror makes a <style>, which the Content-Security-Policy refuses. In a shadow root it does not.
  const root = host.attachShadow({ mode: 'open' });
  return new EditorView({
    root,
    parent: root,
    doc: draft.peek(),
    extensions: [
      keymap.of([
        binding('Mod-Enter', onRun),
        binding('Shift-Mod-Enter', onPreview),
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      history(),
      lineNumbers(),
      bracketMatching(),
      highlightSpecialChars(),
      language,
      syntaxHighlighting(highlighter),
      placeholder('SELECT * FROM sys.pipeline_status'),
      THEME,
      TYPING_OVER,
      EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) draft.value = state.doc.toString();
      }),
    ],
  });
}

/** It can be undone. */
export function replaceText(view: EditorView, insert: string): void {
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
  view.focus();
}

/** The text may have been edited since it was sent. */
function offsetOf({ state: { doc } }: EditorView, { line = 1, column = 1 }: Failure): number {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return Math.min(from + column - 1, to);
}

/** Underlines the word at a failure's place, and takes away the last such mark. */
export function markFailure(view: EditorView, failure: Failure | undefined): void {
  view.dispatch(setDiagnostics(view.state, []));
  if (!failure?.line) return;
  const from = offsetOf(view, failure);
  const to = Math.max(view.state.wordAt(from)?.to ?? 0, Math.min(from + 1, view.state.doc.lineAt(from).to));
  view.dispatch(setDiagnostics(view.state, [{ from, to, severity: 'error', message: failure.message }]), {
    effects: EditorView.scrollIntoView(from, { y: 'nearest' }),
  });
}

export function goTo(view: EditorView, failure: Failure): void {
  view.dispatch({ selection: { anchor: offsetOf(view, failure) }, scrollIntoView: true });
  view.focus();
}
