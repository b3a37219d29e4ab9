const nodesUnder = (node) => Object.values(node.states).flatMap((child) => [child, ...nodesUnder(child)]);

export function nameOf(transition) {
  const { source, eventType } = transition;
  return `${source.id} on ${eventType || 'always'} #${(eventType ? source.transitions.get(eventType) : source.always).indexOf(transition)}`;
}

/** Which of a machine's states and transitions the real runtime has gone through. */
export class Coverage {
  #seen = new Set();

  constructor(machine) {
    const nodes = nodesUnder(machine.root);
    this.states = nodes.map(({ id }) => id);
    this.transitions = [machine.root, ...nodes]
      .flatMap((node) => [...[...node.transitions.values()].flat(), ...(node.always ?? [])])
      .map(nameOf);
  }

  inspect = (event) => {
    if (event.type !== '@xstate.microstep') return;
    for (const node of event.snapshot._nodes) this.#seen.add(node.id);
    for (const transition of event._transitions) this.#seen.add(nameOf(transition)).add(transition.source.id);
  };

  missing = () => [...this.states, ...this.transitions].filter((name) => !this.#seen.has(name));
  share = (names) => `${names.filter((name) => this.#seen.has(name)).length}/${names.length}`;
}
