export { alternate, cpuNow, cpuTime, liveMemory, wallTime } from './measure.ts';
export { type Result, report } from './report.ts';
export { mean, median, percentile, standardError } from './statistics.ts';
