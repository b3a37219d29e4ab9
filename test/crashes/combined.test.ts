import { withFault } from './faults.ts';
import { sweep } from './sweep.ts';

sweep(
  'a power cut at every write changes nothing',
  (project, at, powerLoss) => withFault({ at, powerLoss }, () => project.run()),
  { jobs: 'two jobs, an agent and review', every: 24 },
);
