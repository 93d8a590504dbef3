import { mkdirSync } from 'node:fs';
import { sourceContract } from '../support/source-contract.ts';

sourceContract((folder) => {
  mkdirSync(folder.path('in'), { recursive: true });
  return { source: "FILESYSTEM PREFIX 'in'", send: (stream, texts) => folder.append(`in/${stream}`, texts.join('')) };
});
