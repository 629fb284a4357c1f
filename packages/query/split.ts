import type { PathStep } from '../engine/index.ts';
import type { Split } from './answers.ts';

export function splitOf(steps: readonly PathStep[]): Split {
  const split = emptySplit();
  for (const step of steps) addStep(split, step);
  return finishSplit(split);
}

export type SplitSum = Record<keyof Split, number>;

export function emptySplit(): SplitSum {
  return { us: 0, down_us: 0, blocked_us: 0, down_unknown_us: 0 };
}

export function addStep(split: SplitSum, step: PathStep): void {
  split.us += step.us;
  split.down_us += step.down_us;
  split.blocked_us += step.blocked_us;
  if (step.down_unknown) split.down_unknown_us += step.us;
}

export function finishSplit({ down_unknown_us, ...known }: SplitSum): Split {
  return { ...known, ...ifUnknown(down_unknown_us) };
}

/** The field is left out where all downtime is known. */
export function ifUnknown(us: number | null | undefined): Pick<Split, 'down_unknown_us'> {
  return us ? { down_unknown_us: us } : {};
}
