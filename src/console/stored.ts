import { effect, type Signal, signal } from '@preact/signals';

/** A text that survives a reload. Empty is the same as not set. */
export function stored(storage: Storage, name: string): Signal<string> {
  const key = `penstock.${name}`;
  const text = signal(storage.getItem(key) ?? '');
  effect(() => (text.value ? storage.setItem(key, text.value) : storage.removeItem(key)));
  return text;
}
