import type { Request } from 'express';
import { fromColons, isWildcard } from './patterns.js';

// Middleware under `app.use` runs before Express has chosen a route, so the route is looked up in the
// router's layers. These shapes cover Express 4 and 5.

interface Route {
  path: unknown;
  methods: Record<string, boolean | undefined>;
  stack: Layer[];
}

interface Match {
  path?: string;
  params?: Record<string, unknown>;
  pattern?: unknown;
}

interface Layer extends Match {
  route?: Route;
  handle: { stack?: Layer[] };
  match(path: string): boolean | Match;
}

interface App {
  _router?: { stack: Layer[] };
  router: { stack: Layer[] };
  parent?: App;
}

/** The pattern of the route that will serve a request, or its path if there is none. */
export function endpointOf(request: Request, middleware: unknown): string {
  const current = request.route as Route | undefined;
  const own = current?.stack.some((layer) => layer.handle === middleware) ? current : undefined;
  const fits = (route: Route) =>
    own ? route === own : serves(route, request.method) && !isWildcard(String(route.path));
  const app = request.app as unknown as App;
  // An app that is mounted in another sees only the rest of the path.
  const [base, path] = app.parent ? [request.baseUrl, request.path] : ['', request.baseUrl + request.path];
  const pattern = find((app._router ?? app.router).stack, path, fits);
  return base + (pattern ?? path);
}

function serves({ methods }: Route, method: string): boolean {
  return !!(methods._all || methods[method.toLowerCase()] || (method === 'HEAD' && methods.get));
}

function find(layers: Layer[], path: string, fits: (route: Route) => boolean): string | undefined {
  for (const layer of layers) {
    const match = (layer.route ? fits(layer.route) : layer.handle.stack) && matchOf(layer, path);
    if (!match) continue;
    if (layer.route) return patternOf(match.pattern ?? layer.route.path) ?? path;
    const mount = (match.path ?? '').replace(/\/$/, '');
    const rest = find(layer.handle.stack ?? [], path.slice(mount.length) || '/', fits);
    if (rest === undefined) continue;
    const base = patternOf(match.pattern)?.replace(/\/$/, '') ?? mountPattern(mount, match.params ?? {});
    return base + (base && rest === '/' ? '' : rest);
  }
  return undefined;
}

function matchOf(layer: Layer, path: string): Match | false {
  // In older routers, matching writes its result to the layer, which another request may be using.
  const copy = Object.create(layer) as Layer;
  try {
    const match = copy.match(path);
    return match === true ? copy : match;
  } catch {
    // A badly escaped parameter, which Express will answer with a 400.
    return false;
  }
}

const patternOf = (path: unknown) => (typeof path === 'string' && !isWildcard(path) ? fromColons(path) : undefined);

/** An older router does not keep a mount's pattern, so its parameters are found by their values, from the right. */
function mountPattern(mount: string, params: Record<string, unknown>): string {
  const segments = mount.split('/');
  for (const [name, value] of Object.entries(params).reverse()) {
    const place = segments.findLastIndex((segment) => unescaped(segment) === value);
    if (place > 0) segments[place] = `{${name}}`;
  }
  return segments.join('/');
}

function unescaped(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
