import { createInterface } from 'node:readline/promises';

/** Asks in the terminal. Ctrl-C and the end of input answer "no". */
export async function ask(question: string): Promise<string> {
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('no')));
  const answer = await Promise.race([prompt.question(`\n${question} `).catch(() => 'no'), closed]);
  prompt.close();
  return answer.trim();
}
