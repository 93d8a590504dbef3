import type { Case } from '../suite/case.ts';
import { DELTA_CASE } from './delta.ts';
import { EXTRACT_CASES } from './extract.ts';
import { FORMAT_CASES } from './formats.ts';
import { GROWTH_CASES } from './growth.ts';
import { IDLE_CASE } from './idle.ts';
import { KAFKA_SOURCE_CASES, KAFKA_TARGET_CASE } from './kafka.ts';
import { LATENCY_CASE } from './kafka-latency.ts';
import { OPERATOR_CASES } from './operators.ts';
import { BLOCKED_CASE, POSTGRES_CASE } from './postgres.ts';
import { S3_CASES } from './s3.ts';
import { SHAPE_CASES } from './shapes.ts';
import { TEXT_CASES } from './text.ts';
import { WAY_IN_CASES } from './ways-in.ts';

/** In the order of the table. */
export const CASES: readonly Case[] = [
  ...EXTRACT_CASES,
  ...TEXT_CASES,
  ...FORMAT_CASES,
  ...SHAPE_CASES,
  ...OPERATOR_CASES,
  ...WAY_IN_CASES,
  ...KAFKA_SOURCE_CASES,
  ...S3_CASES,
  POSTGRES_CASE,
  DELTA_CASE,
  KAFKA_TARGET_CASE,
  LATENCY_CASE,
  ...GROWTH_CASES,
  BLOCKED_CASE,
  IDLE_CASE,
];
