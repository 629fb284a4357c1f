import type { Row } from '../engine/index.ts';
import { byEventOrder, isComplete } from '../rows/index.ts';

/** Less than any latency, even under a skewed clock. */
export const UNMEASURED_US = -Number.MAX_SAFE_INTEGER;

/** The slowest first, and those that are not measured last. Of two that are as slow, the later comes first. */
export function bySlowness(a: Row, b: Row): number {
  return latencyOf(b) - latencyOf(a) || byEventOrder(b, a);
}

function latencyOf(row: Row): number {
  return isComplete(row) ? row.latency_us : UNMEASURED_US;
}
