// The command line, carried out in the test's own process, which saves the start of another and the loading of the engine.
import { Readable } from 'node:stream';
import { onTestFinished, vi } from 'vitest';
import { main } from '../../src/ui/cli/program.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
let isLent = false;

function setEnvironment(env) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
}

/** Gives this process the folder, environment and streams of a command, until the function that it returns is called. */
function lendProcess({ cwd, env, input }, output) {
  if (isLent) throw new Error('Only one command at a time can run in this process. Start the built one beside it.');
  const before = { cwd: process.cwd(), env: { ...process.env } };
  const listeners = SIGNALS.flatMap((signal) => process.listeners(signal));
  process.chdir(cwd);
  setEnvironment({ ...env });
  const spies = [
    vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(input)])),
    ...['stdout', 'stderr'].map((name) =>
      vi.spyOn(process[name], 'write').mockImplementation((text) => {
        output[name] += text;
        return true;
      }),
    ),
  ];
  isLent = true;
  return () => {
    // It is called when the command ends and again when the test does, in case the command never has.
    if (spies.length === 0) return;
    for (const spy of spies.splice(0)) spy.mockRestore();
    for (const signal of SIGNALS)
      for (const listener of process.listeners(signal))
        if (!listeners.includes(listener)) process.off(signal, listener);
    setEnvironment(before.env);
    process.chdir(before.cwd);
    process.exitCode = undefined;
    isLent = false;
  };
}

/** Signals, terminals, Node's own variables, `--detach` and the masking of keys in the output need the built command. */
export async function commandLine(args, surroundings) {
  const output = { stdout: '', stderr: '' };
  const takeBack = lendProcess(surroundings, output);
  onTestFinished(takeBack);
  await main(args);
  const code = process.exitCode ?? 0;
  takeBack();
  return { code, ...output };
}
