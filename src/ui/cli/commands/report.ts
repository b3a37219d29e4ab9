import { report as reportOf } from '../../../engine/queries/report.ts';
import { print } from '../display/output.ts';

export const report = (run: string | undefined): void => print(reportOf({ run }));
