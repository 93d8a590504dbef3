import { useEffect, useRef } from 'preact/hooks';
import { isTokenRefused, token } from '../api/client.ts';
import { Banner } from '../parts/banner.tsx';
import { Heading } from '../parts/heading.tsx';

export function SignIn() {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    isTokenRefused.value = false;
    token.value = field.current?.value.trim() ?? '';
  };
  return (
    <form class="card sign-in" onSubmit={submit}>
      <img src="icon.svg" alt="" width={44} height={44} />
      <Heading title="Sign in" />
      <p class="muted">The daemon keeps its token in its data directory:</p>
      <pre class="code">cat .penstock/control/token</pre>
      <label>
        Token
        <input ref={field} type="password" autocomplete="off" required />
      </label>
      {isTokenRefused.value && <Banner tone="bad">The daemon refused that token.</Banner>}
      <button type="submit" class="primary">
        Sign in
      </button>
      <p class="muted small">
        To look without changing anything, use <code>read-only-token</code> from the same folder. A token is kept only
        in this tab.
      </p>
    </form>
  );
}
