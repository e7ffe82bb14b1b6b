import { api, call, usePagedQuery } from '../api';

export interface StatementFilter {
  owner?: string;
  from?: string;
  to?: string;
  final?: boolean;
  used?: boolean;
}

export function useStatements(filter: StatementFilter, limit: number) {
  const load = (cursor?: string) =>
    call(api.GET('/v1/statements', { params: { query: { ...filter, cursor, limit } } }));
  return usePagedQuery(load, [filter], { poll: 5000 });
}

export const exportStatements = (query: StatementFilter) =>
  api.GET('/v1/statements/export', { params: { query }, parseAs: 'blob' });
