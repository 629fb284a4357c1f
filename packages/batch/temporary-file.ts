import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export class TemporaryFile {
  /** Any thread of the process can give it to `readTemporary`. */
  readonly descriptor: number;
  #size = 0;

  constructor() {
    const path = join(tmpdir(), `precursor-${randomUUID()}`);
    this.descriptor = explained(() => openSync(path, 'wx+', 0o600));
    // With no name, it goes away with the process, however that ends.
    unlinkSync(path);
  }

  get size(): number {
    return this.#size;
  }

  append(bytes: Uint8Array, length = bytes.length): void {
    for (let done = 0; done < length;) {
      done += explained(() => writeSync(this.descriptor, bytes, done, length - done, this.#size + done));
    }
    this.#size += length;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

export function readTemporary(descriptor: number, into: Buffer, position: number, length: number): void {
  if (readSync(descriptor, into, 0, length, position) !== length) throw new Error('a temporary file was cut short');
}

function explained<T>(task: () => T): T {
  try {
    return task();
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new Error(`a large input needs room for its events in ${tmpdir()} (${code}); set TMPDIR to another folder`, {
      cause,
    });
  }
}
