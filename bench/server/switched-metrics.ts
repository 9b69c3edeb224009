import { metrics } from '@opentelemetry/api';
import { createCollector } from '../../dist/cli/metrics/collector.js';

/** As often as Prometheus's sample configuration asks. */
const SCRAPE_MS = 15_000;

/** Gives a server the SDK of `--metrics-port`, which a message from the benchmark turns on and off. */
export default function switchedMetrics(): object {
  const { meterProvider, text } = createCollector();
  let on = false;
  process.on('message', (message: { metrics?: boolean }) => {
    if (message.metrics === undefined) return;
    on = message.metrics;
    metrics.disable();
    if (on) metrics.setGlobalMeterProvider(meterProvider);
  });
  setInterval(() => on && text(), SCRAPE_MS).unref();
  return {};
}
