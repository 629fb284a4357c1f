/** A commit writes a new part in each table, some hundreds of kilobytes in all, however few rows it has. */
const WORTHWHILE_ROWS = 1000;
/** Nobody waits for the journal as they do for actions, so it is stored in larger parts. */
const WORTHWHILE_JOURNAL_ROWS = 15_000;
const TRICKLE_PAUSE_MS = 2000;
const TRICKLE_ROWS = 200;
/** After a quiet time so many go at once, so that someone who is trying things out waits for none. */
const SAVED_COMMITS = 4;

/** Spaces out small commits. What they would store is durable on the log meanwhile. */
export class CommitPace {
  #freeAtMs = -Infinity;

  /** Whether so little is coming that the next commit waits for its turn. */
  isTrickle(rows: number, nowMs: number): boolean {
    return rows < TRICKLE_ROWS && nowMs < this.#freeAtMs;
  }

  allows(rows: number, hasActions: boolean, nowMs: number): boolean {
    if (rows >= (hasActions ? WORTHWHILE_ROWS : WORTHWHILE_JOURNAL_ROWS)) return true;
    if (nowMs < this.#freeAtMs) return false;
    // With no rows there is most often nothing to write at all.
    if (rows > 0)
      this.#freeAtMs = Math.max(this.#freeAtMs, nowMs - SAVED_COMMITS * TRICKLE_PAUSE_MS) + TRICKLE_PAUSE_MS;
    return true;
  }
}
