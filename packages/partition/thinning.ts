/** Enough that what a watermark loses by a missing one is under a hundredth of the time that they span. */
const MAX_KEPT = 256;

/**
 * A watermark that is held up goes on collecting samples, and any of them can be spared at the price of settling later.
 * Call it after each one is added. Of those from the index on, it drops the one that leaves the smallest gap, but never the first or last.
 */
export function thin<T>(samples: T[], from: number, timeOf: (sample: T) => number): void {
  if (samples.length - from <= MAX_KEPT) return;
  const gapWithout = (at: number): number => Math.abs(timeOf(samples[at + 1]!) - timeOf(samples[at - 1]!));
  let spared = from + 1;
  for (let at = spared + 1; at < samples.length - 1; at++) if (gapWithout(at) < gapWithout(spared)) spared = at;
  samples.splice(spared, 1);
}
