import { allPages, api, call, type Condition, type Schemas } from '../api';

export type Alert = Schemas['Alert'];
export type Channel = Schemas['Channel'];

export const allAlerts = () => allPages((cursor) => call(api.GET('/v1/alerts', { params: { query: { cursor } } })));
export const allChannels = () => allPages((cursor) => call(api.GET('/v1/channels', { params: { query: { cursor } } })));

/** The channels that an alert's notices go to. */
export const channelsOf = (alert: Alert, channels: Channel[]) =>
  channels.filter(({ id }) => alert.channels?.includes(id) ?? true);

export const patchAlert = (id: string, body: Schemas['AlertFields'], header?: Condition) =>
  call(api.PATCH('/v1/alerts/{id}', { params: { path: { id }, header }, body }));

/** A share as a percentage, without the noise of binary fractions. */
export const percentOf = (share: number) => Number((share * 100).toPrecision(12));

export const choices = (all: string, items: { id: string; name: string }[] = []) => [
  { value: '', label: all },
  ...items.map(({ id, name }) => ({ value: id, label: name })),
];
