// A partition's scopes are hashed to a fixed number of shards, and its global events have one more. A late event has
// only its own shard replayed, and what is kept for each shard takes the same room however many scopes come and go.
import { crc32 } from 'node:zlib';
import type { Event } from '../events/index.ts';
import type { Catalog } from '../model/index.ts';

export const SCOPE_SHARDS = 32;
export const GLOBAL_SHARD = SCOPE_SHARDS;

/** Before and after the time of any event. Unlike the infinities, they survive JSON and SQL. */
export const [BEGINNING_US, END_US] = [0, 8e15];

/** A time for each shard. */
export type ShardTimes = readonly number[];

export function atAllShards(timeUs: number): number[] {
  return new Array<number>(SCOPE_SHARDS + 1).fill(timeUs);
}

/** ClickHouse has the same function. No scope means global. */
export function shardOfScope(scope: string | undefined): number {
  return scope === undefined ? GLOBAL_SHARD : crc32(scope) % SCOPE_SHARDS;
}

export function shardOf(catalog: Catalog, { type, scope }: Event): number {
  return shardOfScope(catalog.isGlobal(type) ? undefined : scope);
}
