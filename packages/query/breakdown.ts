// Latency by the values of one dimension.
import type { CompleteRow } from '../engine/index.ts';
import { compareText, percentile } from '../statistics/index.ts';
import { dimensionOf } from './dimensions.ts';
import { Tallies } from './sequences.ts';

export interface Breakdown {
  /** How many values there are, listed or not. */
  readonly values: number;
  /** By p95, greatest first. */
  readonly groups: readonly Group[];
}

export interface Group {
  /** Empty for the actions that have none. */
  readonly value: string;
  readonly actions: number;
  readonly p50_us: number;
  readonly p95_us: number;
  readonly max_us: number;
}

export function breakdownOf(rows: Iterable<CompleteRow>, field: string, limit: number): Breakdown {
  const values = new Tallies<{ value: string; latenciesUs: number[] }>();
  for (const row of rows) {
    const value = dimensionOf(row, field);
    values.of(value, () => ({ value, latenciesUs: [] })).latenciesUs.push(row.latency_us);
  }
  const groups = values.all.map(({ value, latenciesUs }) => {
    const sorted = Float64Array.from(latenciesUs).sort();
    const at = (percent: number): number => percentile(sorted, percent);
    return { value, actions: sorted.length, p50_us: at(50), p95_us: at(95), max_us: at(100) };
  });
  groups.sort((a, b) => b.p95_us - a.p95_us || compareText(a.value, b.value));
  return { values: groups.length, groups: groups.slice(0, limit) };
}
