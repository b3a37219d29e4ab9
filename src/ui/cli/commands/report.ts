import { report as reportOf } from '../../../engine/queries/report.ts';
import { print } from '../display/output.ts';

export const report = (): void => print(reportOf());
