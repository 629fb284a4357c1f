// Lines of events, sorted into shards in a temporary file. Any thread of the process can read a shard.
import { isAscii } from 'node:buffer';
import { type Reading, readEventText, readMessage } from '../sources/index.ts';
import { TemporaryFile, readTemporary } from './temporary-file.ts';

const BLOCK_BYTES = 64 * 1024;
/** Before each line come its length and its number, seven bits to a byte, so that ASCII stays ASCII. */
const [LENGTH_BYTES, HEAD_BYTES] = [4, 10];

/** Lines of one shard from one file. */
export interface Block {
  readonly descriptor: number;
  readonly position: number;
  readonly length: number;
  readonly file: string;
}

interface Shard {
  readonly blocks: Block[];
  buffer: Buffer;
  used: number;
  file: string;
}

export class Spool {
  readonly #shards: Shard[];
  readonly #file = new TemporaryFile();

  constructor(shardCount: number) {
    this.#shards = Array.from({ length: shardCount }, () => ({
      blocks: [],
      buffer: Buffer.alloc(0),
      used: 0,
      file: '',
    }));
  }

  get size(): number {
    return this.#file.size;
  }

  add(index: number, bytes: Buffer, from: number, to: number, file: string, line: number): void {
    const shard = this.#shards[index]!;
    const size = HEAD_BYTES + to - from;
    if (shard.used + size > shard.buffer.length || shard.file !== file) {
      this.#flush(shard);
      if (size > shard.buffer.length) shard.buffer = Buffer.allocUnsafeSlow(Math.max(size, BLOCK_BYTES));
      shard.file = file;
    }
    writeSevens(shard.buffer, shard.used, shard.used + LENGTH_BYTES, to - from);
    writeSevens(shard.buffer, shard.used + LENGTH_BYTES, shard.used + HEAD_BYTES, line);
    shard.buffer.set(new Uint8Array(bytes.buffer, bytes.byteOffset + from, to - from), shard.used + HEAD_BYTES);
    shard.used += size;
  }

  /** Each shard's blocks, in the order of their lines. */
  finish(): Block[][] {
    return this.#shards.map((shard) => (this.#flush(shard), shard.blocks));
  }

  close(): void {
    this.#file.close();
  }

  #flush(shard: Shard): void {
    const { buffer, used: length, file } = shard;
    if (length === 0) return;
    shard.blocks.push({ descriptor: this.#file.descriptor, position: this.#file.size, length, file });
    this.#file.append(buffer, length);
    shard.used = 0;
  }
}

export function sizeOf(blocks: readonly Block[]): number {
  return blocks.reduce((sum, { length }) => sum + length, 0);
}

type Visitor = (reading: Reading, file: string, bytes: Buffer, from: number, to: number) => void;

export function readBlocks(blocks: readonly Block[], timezone: string | undefined, visit: Visitor): void {
  let bytes = Buffer.alloc(0);
  for (const { descriptor, position, length, file } of blocks) {
    if (length > bytes.length) bytes = Buffer.allocUnsafeSlow(Math.max(length, BLOCK_BYTES));
    readTemporary(descriptor, bytes, position, length);
    // Decoding a block at once is much the fastest, and right for each line that is all ASCII.
    const text = bytes.toString('latin1', 0, length);
    const isPlain = isAscii(bytes.subarray(0, length));
    for (let at = 0; at < length;) {
      const from = at + HEAD_BYTES;
      const to = from + readSevens(bytes, at, at + LENGTH_BYTES);
      const line = readSevens(bytes, at + LENGTH_BYTES, from);
      const latin = text.slice(from, to);
      const reading =
        !isPlain && /[\x80-\xff]/.test(latin)
          ? { ...readMessage({}, bytes.subarray(from, to), { sources: [], timezone })[0]!, line }
          : readEventText(latin, to - from, line, timezone);
      visit(reading, file, bytes, from, to);
      at = to;
    }
  }
}

function writeSevens(bytes: Buffer, from: number, to: number, value: number): void {
  for (let at = to - 1; at >= from; at--, value = Math.floor(value / 128)) bytes[at] = value & 127;
}

function readSevens(bytes: Buffer, from: number, to: number): number {
  let value = 0;
  for (let at = from; at < to; at++) value = value * 128 + bytes[at]!;
  return value;
}
