import { token } from '../api/client.ts';
import { usePoll } from '../api/poll.ts';
import type { Server } from '../api/types.ts';
import { Banner } from '../parts/banner.tsx';
import { Missing } from '../parts/empty.tsx';
import { PipelinePage } from '../pipeline/page.tsx';
import { PipelinesPage } from '../pipelines/page.tsx';
import { route } from '../route.ts';
import { SqlPage } from '../sql/page.tsx';
import { CanWrite } from './access.ts';
import { Notices } from './notices.tsx';
import { SignIn } from './sign-in.tsx';
import { TopBar } from './top-bar.tsx';

function View() {
  const [section = 'pipelines', database, name, tab] = route.value.path;
  if (section === 'sql') return <SqlPage />;
  if (section !== 'pipelines' || (database && !name)) return <Missing>There is no such page.</Missing>;
  if (!name) return <PipelinesPage />;
  return <PipelinePage key={JSON.stringify([database, name])} database={database} name={name} tab={tab} />;
}

function SignedIn() {
  const { data: server, error } = usePoll<Server>('server');
  return (
    <CanWrite.Provider value={server?.read_only === false}>
      <TopBar server={server} />
      {error && (
        <div class="away">
          <Banner tone="warn" title={error.isUnanswered ? 'The daemon is not answering.' : error.message}>
            {server && 'What you see is from before. '}The console goes on by itself when the daemon is back.
          </Banner>
        </div>
      )}
      <main class={error && 'stale'}>{server && <View />}</main>
      <Notices />
    </CanWrite.Provider>
  );
}

export function App() {
  if (token.value) return <SignedIn key={token.value} />;
  return (
    <>
      <TopBar />
      <main>
        <SignIn />
      </main>
    </>
  );
}
