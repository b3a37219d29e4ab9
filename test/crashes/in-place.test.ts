import { sweep } from './sweep.ts';

sweep('a power cut at every write changes nothing', { jobs: 'no isolation', every: 6 });
