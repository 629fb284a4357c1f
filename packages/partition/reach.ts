import type { Backlog, Progress } from './progress.ts';
import type { Checkpoint } from './store.ts';

/** How far a partition has come. */
export interface Reach {
  /** Of the next record to read. */
  readonly position: number;
  /** What it has skipped before that. */
  readonly backlog: Readonly<Backlog> | null;
}

export function reachOf({ position, progress }: Pick<Checkpoint, 'position' | 'progress'>): Reach {
  return { position, backlog: (progress && (JSON.parse(progress) as Partial<Progress>).backlog) || null };
}

/** The position before which it needs no record any more. */
export function takenBefore({ position, backlog }: Reach): number {
  return backlog?.from ?? position;
}

export function recordsLeft({ position, backlog }: Reach, end: number): number {
  return Math.max(0, end - position) + (backlog ? backlog.to - backlog.from : 0);
}

export function further(one: Reach, other: Reach | undefined): Reach {
  return other && other.position > one.position ? other : one;
}
