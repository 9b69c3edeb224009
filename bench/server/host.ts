import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { cpuNow, liveMemory } from '../support/index.ts';
import type { Setup } from './contender.ts';

// A process of its own for one contender, which loads no other's code.
const setup: Setup = JSON.parse(process.argv[2] ?? '');
const { name } = setup;
const file = name.startsWith('holdline') ? 'holdline' : name === 'bare' || name === 'provider' ? name : 'peers';
const server = createServer(await (await import(`./contenders/${file}.ts`))[name](setup));
server.listen({ port: 0, host: '127.0.0.1', backlog: 10_000 }, () =>
  process.send?.({ port: (server.address() as AddressInfo).port }),
);
process.on('message', (question) => {
  if (question === 'cpu') process.send?.({ cpu: cpuNow() });
  else if (question === 'memory') process.send?.({ memory: liveMemory() });
});
process.on('disconnect', () => process.exit());
