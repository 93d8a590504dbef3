import type { BadDataDefinition, DestinationDefinition } from '../../src/core/destination.ts';
import {
  type BadDataOptions,
  badDataOptions,
  type DestinationOptions,
  destinationOptions,
} from './destination-options.ts';

export const kafkaDestination: DestinationDefinition<DestinationOptions> = {
  name: 'kafka',
  options: destinationOptions,
  shown: Object.keys(destinationOptions.properties).filter((name) => !/password|location|config/.test(name)),

  async create(options, context) {
    const { createDestination } = await import('./destination.ts');
    return createDestination(options, context);
  },
};

export const kafkaBadData: BadDataDefinition<BadDataOptions> = {
  name: 'kafka',
  options: badDataOptions,

  async create(options, context) {
    const { createBadDataTarget } = await import('./destination.ts');
    return createBadDataTarget(options, context);
  },
};
