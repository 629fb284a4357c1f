import type { Parcel } from '../log/index.ts';
import type { ActionVersion, Checkpoint, JournalEntry, SealedWindow, StoredReject, WaitPage } from './store.ts';

/** What partitions have made and has yet to be written. */
export class Output {
  readonly forwards: Parcel[] = [];
  /** How many of the forwards take an event to its home. */
  firstHops = 0;
  readonly journal: JournalEntry[] = [];
  readonly rejects: StoredReject[] = [];
  readonly actions: ActionVersion[] = [];
  readonly windows: SealedWindow[] = [];
  /** By partition and page, the latest. */
  readonly waits = new Map<string, WaitPage>();
  /** By partition. A checkpoint covers all that its partition made before it. */
  readonly checkpoints = new Map<number, Checkpoint>();

  get size(): number {
    const keys = this.windows.reduce((sum, window) => sum + 1 + window.keys.length, 0);
    return this.forwards.length + this.journal.length + this.rejects.length + this.actions.length + keys;
  }

  addWaits(page: WaitPage): void {
    const key = `${page.partition}/${page.page}`;
    if (page.position >= (this.waits.get(key)?.position ?? 0)) this.waits.set(key, page);
  }

  absorb(other: Output): void {
    for (const list of ['forwards', 'journal', 'rejects', 'actions', 'windows'] as const) {
      for (const item of other[list]) (this[list] as unknown[]).push(item);
    }
    for (const page of other.waits.values()) this.addWaits(page);
    for (const [partition, checkpoint] of other.checkpoints) {
      if (checkpoint.position >= (this.checkpoints.get(partition)?.position ?? 0))
        this.checkpoints.set(partition, checkpoint);
    }
  }
}
