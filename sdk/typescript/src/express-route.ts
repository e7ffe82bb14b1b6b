import type { Request } from 'express';
import { fromColons, isWildcard } from './patterns.js';

// Middleware under `app.use` runs before Express has chosen a route, so the route is looked up in the
// router's layers. These shapes are the same in Express 4 and 5.

interface Route {
  path: unknown;
  methods: Record<string, boolean | undefined>;
  stack: Layer[];
}

interface Layer {
  route?: Route;
  handle: { stack?: Layer[] };
  path?: string;
  params?: Record<string, unknown>;
  match(path: string): boolean;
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
  const fits = (route: Route) => (own ? route === own : serves(route, request.method) && !isWildcard(String(route.path)));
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
  for (const original of layers) {
    if (original.route ? !fits(original.route) : !original.handle.stack) continue;
    // Matching writes to the layer, which another request may be using.
    const layer = Object.create(original) as Layer;
    if (!matches(layer, path)) continue;
    if (layer.route) return patternOf(layer.route) ?? path;
    const mount = (layer.path ?? '').replace(/\/$/, '');
    const rest = find(layer.handle.stack ?? [], path.slice(mount.length) || '/', fits);
    if (rest !== undefined) return mountPattern(mount, layer.params ?? {}) + (mount && rest === '/' ? '' : rest);
  }
  return undefined;
}

function matches(layer: Layer, path: string): boolean {
  try {
    return layer.match(path);
  } catch {
    // A badly escaped parameter, which Express will answer with a 400.
    return false;
  }
}

const patternOf = ({ path }: Route) => (typeof path === 'string' && !isWildcard(path) ? fromColons(path) : undefined);

/** Express does not keep a mount's pattern, so its parameters are found by their values, from the right. */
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
