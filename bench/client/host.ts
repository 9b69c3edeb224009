// A process for one contender, so that no other's garbage or use of web streams shapes its compiled code.
import { CONTENDERS, type StateContender } from './state.ts';
import type { Workload } from './wire.ts';

const run = CONTENDERS[process.argv[2] as StateContender];
process.on('message', async (workload: Workload) => process.send?.(await run(workload)));
process.on('disconnect', () => process.exit());
