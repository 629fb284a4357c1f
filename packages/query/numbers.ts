const CHUNK_LENGTH = 2 ** 12;

/** A list of millions of numbers. It lies outside the heap, and grows without being copied. */
export class Numbers {
  readonly #chunks: Float64Array[] = [];
  #length = 0;

  get length(): number {
    return this.#length;
  }

  push(value: number): void {
    if (this.#length % CHUNK_LENGTH === 0) this.#chunks.push(new Float64Array(CHUNK_LENGTH));
    this.#chunks.at(-1)![this.#length++ % CHUNK_LENGTH] = value;
  }

  at(index: number): number {
    return this.#chunks[Math.floor(index / CHUNK_LENGTH)]![index % CHUNK_LENGTH]!;
  }

  /** The indexes, from that of the least value up. Equal values go by `ties`, and then stay in their order. */
  order(ties?: Numbers): Uint32Array {
    const indexes = new Uint32Array(this.#length).map((_, index) => index);
    return indexes.sort((a, b) => this.at(a) - this.at(b) || (ties ? ties.at(a) - ties.at(b) : 0));
  }
}
