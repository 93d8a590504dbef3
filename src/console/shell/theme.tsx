import { effect } from '@preact/signals';
import { Choice } from '../parts/choice.tsx';
import { Icon } from '../parts/icon.tsx';
import { stored } from '../stored.ts';

/** Empty follows the system. */
export const theme = stored(localStorage, 'theme');

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

const THEMES = [
  { value: '', label: <Icon name="screen" label="System theme" /> },
  { value: 'light', label: <Icon name="sun" label="Light theme" /> },
  { value: 'dark', label: <Icon name="moon" label="Dark theme" /> },
];

export function ThemeSwitch() {
  return <Choice name="Theme" options={THEMES} value={theme.value} onChange={(value) => (theme.value = value)} />;
}
