import type { Outgoing } from './log.ts';

/** Appends that come during a write share the next one, and so one fsync. */
export class SharedWrites {
  readonly #write: (records: readonly Outgoing[]) => Promise<void>;
  #queued: Outgoing[] = [];
  #next: Promise<void> | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(write: (records: readonly Outgoing[]) => Promise<void>) {
    this.#write = write;
  }

  add(records: readonly Outgoing[]): Promise<void> {
    for (const record of records) this.#queued.push(record);
    if (!this.#next) {
      this.#next = this.#last.then(() => {
        this.#next = undefined;
        return this.#write(this.#queued.splice(0));
      });
      this.#last = this.#next.catch(() => undefined);
    }
    return this.#next;
  }

  async finish(): Promise<void> {
    await this.#last;
  }
}
