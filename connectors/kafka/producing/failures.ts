import { Failure } from '../../../src/core/errors.ts';
import { refusal } from '../protocol/broker.ts';
import { describeCode } from '../protocol/kafkajs.ts';

export const Code = {
  messageTooLarge: 10,
  coordinatorLoading: 14,
  coordinatorNotAvailable: 15,
  notCoordinator: 16,
  batchTooLarge: 18,
  invalidTimestamp: 32,
  topicExists: 36,
  outOfOrderSequence: 45,
  duplicateSequence: 46,
  invalidEpoch: 47,
  invalidTransactionState: 48,
  invalidProducerMapping: 49,
  invalidTimeout: 50,
  concurrentTransactions: 51,
  coordinatorFenced: 52,
  notAttempted: 55,
  unknownProducer: 59,
  invalidRecord: 87,
  producerFenced: 90,
} as const;

const FENCED: readonly number[] = [Code.invalidEpoch, Code.producerFenced];
const OF_A_MESSAGE: readonly number[] = [
  Code.messageTooLarge,
  Code.batchTooLarge,
  Code.invalidTimestamp,
  Code.invalidRecord,
];
/** The cluster has forgotten the producer, as after days of quiet, or disagrees with it. A new one starts clean. */
const OUT_OF_STEP: readonly number[] = [
  Code.outOfOrderSequence,
  Code.duplicateSequence,
  Code.invalidTransactionState,
  Code.invalidProducerMapping,
  Code.coordinatorFenced,
  Code.unknownProducer,
];

/** The failure for an error code that a producer was given. `hasRows` says that the request held users' rows. */
export function producerFailure(code: number, subject: string, hasRows = false): Failure {
  const type = describeCode(code)?.type;
  if (FENCED.includes(code))
    return new Failure(
      'fenced',
      'Kafka fenced this writer: another has taken the pipeline, or a commit outlasted TRANSACTION_TIMEOUT_SECONDS',
    );
  if (hasRows && OF_A_MESSAGE.includes(code)) return new Failure('row', `Kafka answered ${type} for ${subject}`);
  if (OUT_OF_STEP.includes(code)) return new Failure('retry', `Kafka answered ${type} for ${subject}`);
  if (code === Code.invalidTimeout)
    return new Failure('fatal', "TRANSACTION_TIMEOUT_SECONDS is more than the brokers' transaction.max.timeout.ms.");
  if (code === Code.coordinatorNotAvailable)
    return new Failure(
      'retry',
      'Kafka has no transaction coordinator (if this persists, check transaction.state.log.replication.factor)',
    );
  return refusal(code, subject);
}
