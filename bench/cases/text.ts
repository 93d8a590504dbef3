import type { Case } from '../suite/case.ts';
import { ORDERS, WEATHER } from './loads.ts';
import { sparkPeers, streamedToParquet } from './spark.ts';
import { folderCase, oneShot } from './warehouse.ts';

/** Plain CSV and JSON files into the warehouse. */
export const TEXT_CASES: readonly Case[] = [WEATHER, ORDERS].map((load) =>
  folderCase(load, {
    peers: (stage, folder) => [
      oneShot(stage, load, folder, 1.3),
      ...sparkPeers(stage, load, folder, streamedToParquet(stage)),
    ],
  }),
);
