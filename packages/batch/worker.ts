// A thread that runs the jobs that it is sent. pool.ts is the other end.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { Catalog, type Model } from '../model/index.ts';
import { type JobSettings, runJob } from './job.ts';
import type { Block } from './spool.ts';

/** So many texts or pages may be waiting to be taken. */
const AHEAD = 64;

const { models, unread } = workerData as { models: Model[]; unread: Int32Array };
const [catalog, port] = [new Catalog(models), parentPort as MessagePort];

port.on('message', ({ jobs, settings }: { jobs: Block[][]; settings: JobSettings }) => {
  for (const blocks of jobs) {
    const job = runJob(catalog, blocks, settings);
    for (let step = job.next(); ; step = job.next()) {
      port.postMessage(step.value);
      if (step.done) break;
      Atomics.add(unread, 0, 1);
      while (Atomics.load(unread, 0) >= AHEAD) Atomics.wait(unread, 0, AHEAD);
    }
  }
});
