import { utimesSync } from 'node:fs';
import { formatContract } from './contract.ts';
import { FILE_FORMATS } from './formats.ts';

formatContract(Object.keys(FILE_FORMATS), (folder) => ({
  source: "FILESYSTEM PREFIX 'in'",
  put: (name, bytes) => folder.writeOld(`in/${name}`, bytes),
  append: (name, bytes) => folder.append(`in/${name}`, bytes),
  touch: (name) => utimesSync(folder.path('in', name), 1e9, 1e9),
}));
