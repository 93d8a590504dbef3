import { createContext } from 'preact';

/** Whether the token may change anything. */
export const CanWrite = createContext(false);
