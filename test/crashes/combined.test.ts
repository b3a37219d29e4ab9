import { cutOff, sweep } from './sweep.ts';

sweep('a power cut at every write changes nothing', {
  strike: cutOff,
  jobs: 'two jobs, an agent and review',
  every: 24,
});
