// Time during which the machine slept, or the process was stopped, is no time-out. Some systems' timers count it.
const TICK_MS = 250;
/** Of a longer gap between two ticks, only this much has been spent awake. */
const LONGEST_GAP_MS = 1000;

let [totalMs, lastMs] = [0, performance.now()];
let isTicking = false;

/** A clock that stands still while the process does. Only differences between its readings mean anything. */
export function awakeMs(): number {
  if (!isTicking) setInterval(awakeMs, TICK_MS).unref();
  isTicking = true;
  const nowMs = performance.now();
  totalMs += Math.min(nowMs - lastMs, LONGEST_GAP_MS);
  lastMs = nowMs;
  return totalMs;
}

type AwakeTimer = { refresh(): void; clear(): void };

/** Like `setTimeout`, by that clock. */
export function awakeTimer(onTimeOut: () => void, delayMs: number): AwakeTimer {
  let deadlineMs = awakeMs() + delayMs;
  const check = (): void => {
    const leftMs = deadlineMs - awakeMs();
    if (leftMs > 0) timer = setTimeout(check, leftMs);
    else onTimeOut();
  };
  let timer = setTimeout(check, delayMs);
  return {
    refresh() {
      deadlineMs = awakeMs() + delayMs;
    },
    clear: () => clearTimeout(timer),
  };
}
