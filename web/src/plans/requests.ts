import { api, call, getPlan, type Schemas } from '../api';
import { afterWarnings } from '../ui';
import { type Draft, draftOf } from './model/draft';

/** One version of a plan, as the server has it. */
export interface Saved {
  version: number;
  author: string;
  updatedAt: string | undefined;
  draft: Draft;
}

function savedOf(plan: Schemas['Plan']): Saved {
  return { version: plan.version ?? 0, author: plan.author ?? '', updatedAt: plan.updated_at, draft: draftOf(plan) };
}

/** A draft goes as it was typed. The server names whatever does not fit. */
const asPlan = (draft: Draft) => draft as Schemas['Plan'];

const ifMatch = (version: number) => ({ 'If-Match': `"${version}"` });

export const loadPlan = (name: string) => getPlan(name).then(savedOf);

export const loadVersion = (name: string, version: number) =>
  call(api.GET('/v1/plans/{name}/versions/{version}', { params: { path: { name, version } } })).then(savedOf);

export const listVersions = (name: string, limit: number, cursor?: string) =>
  call(api.GET('/v1/plans/{name}/versions', { params: { path: { name }, query: { cursor, limit } } }));

/** Replaces that version or, without one, creates the plan. Fails with 412 if someone else got there first. */
export function savePlan(name: string, draft: Draft, version?: number) {
  const header = version === undefined ? { 'If-None-Match': '*' } : ifMatch(version);
  const send = (query: object) =>
    call(api.PUT('/v1/plans/{name}', { params: { path: { name }, header, query }, body: asPlan(draft) }));
  return afterWarnings(send).then(savedOf);
}

export function rollBack(name: string, version: number, newest: number) {
  const params = { path: { name }, header: ifMatch(newest) };
  return call(api.POST('/v1/plans/{name}/rollback', { params, body: { version } })).then(savedOf);
}

export const deletePlan = (name: string) => call(api.DELETE('/v1/plans/{name}', { params: { path: { name } } }));

export const previewDraft = (name: string, draft: Draft) =>
  call(api.POST('/v1/plans/{name}/preview', { params: { path: { name } }, body: { plan: asPlan(draft) } }));

export const simulate = (draft: Draft, checks: object[], grants: Schemas['SimulatedGrant'][]) =>
  call(api.POST('/v1/simulate', { body: { plan: asPlan(draft), checks, grants } }));

/** Stores nothing. */
export const previewImport = (body: Schemas['ImportRequest']) => call(api.POST('/v1/import/preview', { body }));

/** The last hour's figures, by the name of the plan or of the plan's rule. */
export async function loadTraffic(by: 'plan' | 'rule', plan?: string) {
  const { items } = await call(api.GET('/v1/usage/breakdown', { params: { query: { by, plan, limit: 1000 } } }));
  return new Map(items.map((group) => [group.name, group]));
}
