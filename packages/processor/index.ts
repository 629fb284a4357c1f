export * from './continuity.ts';
export * from './pipeline.ts';
export * from './processor.ts';
export * from './writer.ts';
export type { Persist } from './persistent.ts';
export type * from './parts.ts';
