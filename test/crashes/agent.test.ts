import { sweep } from './sweep.ts';

sweep('a power cut at every write changes nothing', { jobs: 'an agent', every: 24 });
