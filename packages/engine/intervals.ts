export interface Interval {
  readonly fromUs: number;
  readonly toUs: number;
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
