import { token } from '../api/client.ts';
import type { Server } from '../api/types.ts';
import { bytes } from '../format.ts';
import { Icon } from '../parts/icon.tsx';
import { Tabs } from '../parts/tabs.tsx';
import { route } from '../route.ts';
import { draft } from '../sql/editor.ts';
import { dismiss } from './notices.tsx';
import { ThemeSwitch } from './theme.tsx';

const SECTIONS = [
  { id: 'pipelines', label: 'Pipelines', href: '#/pipelines' },
  { id: 'sql', label: 'SQL', href: '#/sql' },
];

function signOut(): void {
  token.value = '';
  // It may hold a source's password.
  draft.value = '';
  dismiss();
}

export function TopBar({ server }: { server?: Server }) {
  return (
    <header class="top-bar">
      <a class="brand" href="#/pipelines" title={server && `Version ${server.version}`}>
        <img src="icon.svg" alt="" width={24} height={24} />
        <span>Penstock</span>
      </a>
      {server && <Tabs name="Sections" tabs={SECTIONS} current={route.value.path[0] ?? 'pipelines'} />}
      <div class="tools">
        {server && (
          <label class="budget wide" title="The memory that records in flight hold, over all pipelines">
            Memory budget
            <progress value={server.budget.used} max={server.budget.limit} />
            <span>
              {bytes(server.budget.used)} of {bytes(server.budget.limit)}
            </span>
          </label>
        )}
        {server?.read_only && <span class="tag">Read-only</span>}
        <ThemeSwitch />
        {token.value && (
          <button type="button" class="quiet" onClick={signOut}>
            <Icon name="leave" label="Sign out" />
          </button>
        )}
      </div>
    </header>
  );
}
