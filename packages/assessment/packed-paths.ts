import type { PathStep } from '../engine/index.ts';
import { Numbers } from '../query/index.ts';

/** All that a comparison reads of a step. */
export type StepTimes = Pick<PathStep, 'type' | 'us' | 'down_us' | 'blocked_us'>;

/** A list of critical paths that keeps only their `StepTimes`, as numbers. */
export class PackedPaths {
  readonly #types: string[] = [];
  /** Each path is its number of steps, and then four numbers for each step. */
  readonly #numbers = new Numbers();
  readonly #starts = new Numbers();

  push(path: readonly StepTimes[]): void {
    this.#starts.push(this.#numbers.length);
    this.#numbers.push(path.length);
    for (const { type, us, down_us, blocked_us } of path) {
      if (!this.#types.includes(type)) this.#types.push(type);
      for (const value of [this.#types.indexOf(type), us, down_us, blocked_us]) this.#numbers.push(value);
    }
  }

  at(index: number): StepTimes[] {
    let place = this.#starts.at(index);
    const next = (): number => this.#numbers.at(place++);
    return Array.from({ length: next() }, () => {
      return { type: this.#types[next()]!, us: next(), down_us: next(), blocked_us: next() };
    });
  }
}
