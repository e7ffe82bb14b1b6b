/** What the server or the YAML reader found wrong, and where: a JSON Pointer into the plan. */
export interface Flaw {
  pointer: string;
  detail: string;
}

export function pointerTo(parent: string, step: string | number): string {
  return `${parent}/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`;
}

export function stepsOf(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function isWithin(flaw: Flaw | undefined, pointer: string): flaw is Flaw {
  return flaw !== undefined && (flaw.pointer === pointer || flaw.pointer.startsWith(`${pointer}/`));
}

/** Which item of the list at `pointer` has the flaw. */
export function flawedIndex(flaw: Flaw | undefined, pointer: string): number | undefined {
  if (!isWithin(flaw, pointer)) return undefined;
  const [step] = stepsOf(flaw.pointer.slice(pointer.length));
  return step === undefined ? undefined : Number(step);
}
