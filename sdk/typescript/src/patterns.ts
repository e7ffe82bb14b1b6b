// Plans write a parameter as {id}. A "?" must go too: Headgate would take it for the start of a query.

/** For Express and Fastify, where a parameter may have a regular expression in parentheses. */
export function fromColons(pattern: string): string {
  return pattern
    .replace(/[{}]/g, '')
    .replace(/::|:(\w+)(?:\((?:[^()]|\([^()]*\))*\))?/g, (_, name?: string) => (name ? `{${name}}` : ':'))
    .replaceAll('?', '');
}

/** For Hono, where that expression is in braces. */
export function fromHono(pattern: string): string {
  return pattern.replace(/\/:([^/{?]+)(?:\{(?:[^{}]|\{[^{}]*\})*\})?\??/g, '/{$1}');
}

/** Such a pattern says less than the path, and would hide the request from the plan's endpoints. */
export const isWildcard = (pattern: string) => pattern.includes('*');
