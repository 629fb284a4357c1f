// The waits that a checkpoint has no room for. There can be a hundred thousand, of which a tick changes few. So they are
// kept in pages by the second in which they began, and only a page that has changed is written again.
import { type Wait, toWaitRow } from '../engine/index.ts';
import { SECOND_US, compareEvents } from '../events/index.ts';
import type { WaitPage } from './store.ts';

const PAGES = 64;

export class WaitPages {
  /** Undefined until the first tick, which writes every page: an earlier owner may have left any of them. */
  #written: Wait[][] | undefined;

  /** `waits` come longest waiting first. The first `listedPerStep` of each step are in the checkpoint. */
  changes(waits: readonly Wait[], listedPerStep: number): Pick<WaitPage, 'page' | 'waits'>[] {
    const pages = Array.from({ length: PAGES }, (): Wait[] => []);
    const seen = new Map<string, number>();
    for (const wait of waits) {
      const count = (seen.get(wait.action) ?? 0) + 1;
      seen.set(wait.action, count);
      if (count > listedPerStep) pages[Math.floor(wait.after.timeUs / SECOND_US) % PAGES]!.push(wait);
    }
    const before = this.#written;
    this.#written = pages;
    return pages.flatMap((some, page) => {
      if (before?.[page]!.length === some.length && some.every((wait, at) => isSame(wait, before[page]![at]!)))
        return [];
      return [{ page, waits: some.map((wait) => JSON.stringify(toWaitRow(wait))) }];
    });
  }
}

/** An event that has been sealed and restored is another object. */
function isSame(a: Wait, b: Wait): boolean {
  return (
    a.action === b.action &&
    a.reason === b.reason &&
    compareEvents(a.after, b.after) === 0 &&
    compareEvents(a.write, b.write) === 0 &&
    compareEvents(a.oldestWrite, b.oldestWrite) === 0
  );
}
