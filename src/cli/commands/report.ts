import { report as reportOf } from '../../engine/report.ts';
import { print } from '../display/output.ts';

export const report = (): void => print(reportOf());
