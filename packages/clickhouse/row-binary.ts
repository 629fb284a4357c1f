// ClickHouse's RowBinary format, for the two tables that take nearly all inserts. It goes in several
// times as fast as JSON, and the client has no encoder for it.

/** How one kind of item becomes a row. `write` must keep to the order of `columns`. */
export interface BinaryTable<T> {
  readonly name: string;
  readonly columns: string;
  write(item: T, out: RowBinary): void;
}

export class RowBinary {
  #bytes = Buffer.allocUnsafeSlow(65_536);
  #view = new DataView(this.#bytes.buffer);
  #at = 0;

  get size(): number {
    return this.#at;
  }

  /** The rows so far. They are good until the next write, which starts anew in the same memory. */
  take(): Buffer {
    const bytes = this.#bytes.subarray(0, this.#at);
    this.#at = 0;
    return bytes;
  }

  bool(value: boolean): this {
    return this.uint8(value ? 1 : 0);
  }

  uint8(value: number): this {
    this.#reserve(1);
    this.#bytes[this.#at++] = value;
    return this;
  }

  uint32(value: number): this {
    this.#reserve(4);
    this.#view.setUint32(this.#at, value, true);
    this.#at += 4;
    return this;
  }

  /** Also a UInt64, and a DateTime64 in its own unit. */
  int64(value: number): this {
    this.#reserve(8);
    this.#view.setUint32(this.#at, value >>> 0, true);
    this.#view.setInt32(this.#at + 4, Math.floor(value / 2 ** 32), true);
    this.#at += 8;
    return this;
  }

  nullableInt64(value: number | undefined): this {
    return value === undefined ? this.bool(true) : this.bool(false).int64(value);
  }

  /** The length of an array. Its items follow. */
  length(value: number): this {
    this.#reserve(5);
    for (; value >= 0x80; value >>>= 7) this.#bytes[this.#at++] = value | 0x80;
    this.#bytes[this.#at++] = value;
    return this;
  }

  string(text: string): this {
    if (text.length < 0x80 && this.#shortAscii(text)) return this;
    const size = Buffer.byteLength(text);
    this.length(size).#reserve(size);
    this.#at += this.#bytes.write(text, this.#at);
    return this;
  }

  /** For most text, a loop is quicker than two calls into the runtime. */
  #shortAscii(text: string): boolean {
    this.#reserve(1 + text.length);
    const bytes = this.#bytes;
    const from = this.#at + 1;
    let all = 0;
    for (let index = 0; index < text.length; index++) all |= bytes[from + index] = text.charCodeAt(index);
    if (all >= 0x80) return false;
    bytes[this.#at] = text.length;
    this.#at = from + text.length;
    return true;
  }

  #reserve(size: number): void {
    if (this.#at + size <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (this.#at + size));
    this.#bytes.copy(larger);
    [this.#bytes, this.#view] = [larger, new DataView(larger.buffer)];
  }
}
