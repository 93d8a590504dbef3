import type { EditorView } from '@codemirror/view';
import { useContext, useEffect, useRef } from 'preact/hooks';
import { Empty } from '../parts/empty.tsx';
import { Heading } from '../parts/heading.tsx';
import { Icon } from '../parts/icon.tsx';
import { route, setQuery } from '../route.ts';
import { CanWrite } from '../shell/access.ts';
import { textToPreview, textToRun } from './chosen.ts';
import { editorIn, goTo, markFailure, replaceText } from './editor.ts';
import { EXAMPLES } from './examples.ts';
import { Outcome } from './outcome.tsx';
import { useRequest } from './request.ts';

const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl';

export function SqlPage() {
  const canWrite = useContext(CanWrite);
  const request = useRequest();
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const view = (): EditorView => editor.current as EditorView;
  const run = () => request.send('sql', { sql: textToRun(view().state) });
  const preview = () => canWrite && request.send('preview', { sql: textToPreview(view().state) });
  const example = EXAMPLES.find(({ id }) => id === route.value.query.example);

  useEffect(() => {
    editor.current = editorIn(host.current as HTMLElement, run, preview);
    view().focus();
    return () => view().destroy();
  }, []);
  useEffect(() => {
    if (!example) return;
    replaceText(view(), example.sql);
    // A reload must not put it over the user's changes.
    setQuery({ example: undefined });
  }, [example]);
  useEffect(() => markFailure(view(), request.failure), [request.failure]);

  return (
    <>
      <div class="page-head">
        <div>
          <Heading title="SQL" />
          <p class="muted">{canWrite ? 'Query the warehouse, and declare pipelines.' : 'Query the warehouse.'}</p>
        </div>
      </div>
      <section class="card">
        <div class="toolbar">
          <div class="actions">
            <button type="button" class="primary" aria-disabled={request.isUnderWay} onClick={run}>
              <Icon name="play" /> Run <kbd>{MODIFIER} ↵</kbd>
            </button>
            {canWrite && (
              <button type="button" aria-disabled={request.isUnderWay} onClick={preview}>
                <Icon name="eye" /> Preview
              </button>
            )}
          </div>
          {canWrite && (
            <div class="actions">
              <span class="muted small">Examples</span>
              {EXAMPLES.map(({ id, label, purpose, sql }) => (
                <button key={id} type="button" class="quiet" title={purpose} onClick={() => replaceText(view(), sql)}>
                  {label}
                </button>
              ))}
            </div>
          )}
        </div>
        <div class="editor">
          <div ref={host} />
        </div>
      </section>
      <Outcome of={request} onLocate={(failure) => goTo(view(), failure)} />
      {!request.isUnderWay && !request.answer && !request.failure && (
        <Empty title="Results appear here">
          <p>
            Run takes the selection, or else every statement.{' '}
            {canWrite && 'Preview shows the rows that a CREATE PIPELINE would load, and stores nothing.'}
          </p>
        </Empty>
      )}
    </>
  );
}
