import type { ComponentChildren } from 'preact';
import { PageHeader, Tabs } from '../ui';

const tabs = [
  { href: '/alerts', label: 'Rules' },
  { href: '/alerts/channels', label: 'Channels' },
  { href: '/alerts/incidents', label: 'Incidents' },
  { href: '/alerts/deliveries', label: 'Deliveries' },
];

export function Header({ tab, actions }: { tab: string; actions?: ComponentChildren }) {
  return (
    <>
      <PageHeader title="Alerts" description="Know when rejections climb or quotas run low." actions={actions} />
      <Tabs label="Alerts" tabs={tabs} current={tab} />
    </>
  );
}
