import { Command, Option } from 'commander';
import { toTable } from '../../packages/batch/index.ts';
import { modelSeries, totalsRegistry } from '../../packages/metrics/index.ts';
import { CSV_HEADER, FORMATS, type Format } from '../../packages/render/index.ts';
import { type FileOptions, addFileOptions } from './files.ts';
import { print } from './io.ts';
import { runBatch } from './run-batch.ts';

export function analyzeCommand(): Command {
  return addFileOptions(new Command('analyze'))
    .description('Measure the actions in files of events or of Kubernetes audit records.')
    .argument('<file...>', 'files or folders, plain or gzip; - is standard input')
    .addOption(new Option('--format <format>', 'what to print').choices(FORMATS).default('table'))
    .action(analyze);
}

async function analyze(files: string[], { format, ...given }: FileOptions & { format: Format }): Promise<void> {
  let header = format === 'csv' ? CSV_HEADER : '';
  const stats = await runBatch(files, given, { format }, async (text) => {
    await print(header + text);
    header = '';
  });
  if (format === 'table') await print(toTable(stats));
  else if (format === 'prometheus')
    await print(await totalsRegistry(stats.catalog.models.flatMap(modelSeries), stats.totals).metrics());
  else await print(header);
}
