export interface Interval {
  readonly fromUs: number;
  readonly toUs: number;
}

/** How much of `fromUs` to `toUs` lies in at least one of the intervals. */
export function coveredUs(intervals: readonly Interval[], fromUs: number, toUs: number): number {
  let sum = 0;
  let reachedUs = fromUs;
  for (const interval of intervals.length > 1 ? intervals.toSorted((a, b) => a.fromUs - b.fromUs) : intervals) {
    const endUs = Math.min(toUs, interval.toUs);
    sum += Math.max(0, endUs - Math.max(reachedUs, interval.fromUs));
    reachedUs = Math.max(reachedUs, endUs);
  }
  return sum;
}

/** The parts of `fromUs` to `toUs` that lie in none of the intervals. */
export function gapsIn(intervals: readonly Interval[], fromUs: number, toUs: number): Interval[] {
  const gaps: Interval[] = [];
  let reachedUs = fromUs;
  for (const interval of intervals.toSorted((a, b) => a.fromUs - b.fromUs)) {
    if (interval.toUs <= interval.fromUs) continue;
    const endUs = Math.min(toUs, interval.fromUs);
    if (endUs > reachedUs) gaps.push({ fromUs: reachedUs, toUs: endUs });
    reachedUs = Math.max(reachedUs, interval.toUs);
  }
  if (toUs > reachedUs) gaps.push({ fromUs: reachedUs, toUs });
  return gaps;
}
