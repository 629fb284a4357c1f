export * from './action-rows.ts';
export * from './clickhouse-store.ts';
export * from './models.ts';
export * from './journal-rows.ts';
export * from './retention.ts';
export * from './totals.ts';
export * from './heartbeats.ts';
export { dropSnapshots } from './snapshots.ts';
export { PAGE_ROWS } from './batches.ts';
