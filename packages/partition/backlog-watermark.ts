// Decides when the events of a backlog have had their settle time.
//
// Nobody saw where the partitions ended while it built up, so the times on its records stand in for the samples of
// watermark.ts. An event settles once all that was published up to a settle time after it has reached its partition,
// just as if it had been read at once. Where those times are missing or out of order, it waits for the backlog's end.
import type { Tick } from '../log/index.ts';
import type { Partition } from './partition.ts';
import type { Backlog } from './progress.ts';
import { BEGINNING_US } from './shards.ts';
import { thin } from './thinning.ts';
import { type Positions, type Probe, hasReached } from './watermark.ts';

interface Sample {
  readonly ends: Positions;
  readonly fromUs: number;
  /** All that was published up to this time had been taken and forwarded before the ends were read. */
  readonly forwardedUs: number;
}

/** The events before the position were all published up to the time. */
interface Step {
  readonly position: number;
  readonly newestUs: number;
}

/** Partitions keep within so many ticks of the one that is furthest behind. Its events hold up all others'. */
const LEAD_TICKS = 2;

export class BacklogWatermark {
  readonly #settleUs: number;
  readonly #base: number;
  /** All that was published up to this time has reached every partition that needs it. */
  #timeUs = BEGINNING_US;
  #sample: Sample | undefined;
  #hindmost: Backlog | undefined;
  /** By partition, oldest first, from the last that has settled. */
  readonly #steps = new Map<number, Step[]>();

  constructor(settleUs: number, base: number) {
    this.#settleUs = settleUs;
    this.#base = base;
  }

  advance({ reaches, ends, fromUs }: Probe): void {
    const backlogs = [...reaches.values()].flatMap(({ backlog }) => backlog ?? []);
    this.#hindmost = backlogs.sort((a, b) => a.takenUs - b.takenUs)[0];
    if (!this.#hindmost) this.#steps.clear();
    const last = this.#sample;
    if (last && !hasReached(last.ends, this.#base, (partition) => reaches.get(partition)?.position)) return;
    // Its forwards have been read at their homes, so the copies of the global ones are on the log too.
    this.#timeUs = Math.max(this.#timeUs, last?.forwardedUs ?? BEGINNING_US);
    const forwardedUs = Math.min(last?.fromUs ?? BEGINNING_US, this.#hindmost?.takenUs ?? Infinity);
    this.#sample = { ends, fromUs, forwardedUs };
  }

  /** What its next tick is to say. Undefined if no partition has a backlog. */
  tickFor({ number, reach, newestUs }: Partition): Pick<Tick, 'settleBefore' | 'timeUs' | 'backlog'> | undefined {
    if (!this.#hindmost) return undefined;
    const steps = this.#steps.get(number) ?? [];
    if (steps.at(-1)?.newestUs === newestUs) steps.pop();
    steps.push({ position: reach.position, newestUs });
    thin(steps, 0, (step) => step.newestUs);
    const settled = steps.findLastIndex((step) => step.newestUs + this.#settleUs <= this.#timeUs);
    this.#steps.set(number, steps.slice(Math.max(0, settled)));

    const { takenUs, stepUs } = this.#hindmost;
    const isAhead = (reach.backlog?.takenUs ?? Infinity) > takenUs + LEAD_TICKS * stepUs;
    return { settleBefore: steps[settled]?.position ?? 0, timeUs: this.#timeUs, backlog: isAhead ? 'wait' : 'take' };
  }
}
