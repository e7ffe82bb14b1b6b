import type { Schemas } from '../api';

export type Role = Schemas['Role'];

export const roles: Record<Role, { label: string; may: string }> = {
  viewer: { label: 'Viewer', may: 'Sees plans, keys, traffic and alerts, and changes nothing.' },
  editor: { label: 'Editor', may: 'Changes plans, keys, owners and alerts.' },
  owner: { label: 'Owner', may: 'Does all that an editor does, and manages members and tokens.' },
};

export const roleOptions = Object.entries(roles).map(([value, { label }]) => ({ value: value as Role, label }));
