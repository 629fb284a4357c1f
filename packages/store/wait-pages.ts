import type { BinaryTable } from '../clickhouse/index.ts';
import type { WaitPage } from '../partition/index.ts';

/** All pages together can take tens of megabytes, just when the heap is fullest. In this form they go a piece at a time. */
export const WAIT_PAGES: BinaryTable<WaitPage> = {
  name: 'wait_pages',
  columns: 'partition, page, position, waits',

  write({ partition, page, position, waits }, out) {
    out.uint32(partition).uint8(page).int64(position).length(waits.length);
    for (const wait of waits) out.string(wait);
  },
};
