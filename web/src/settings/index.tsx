import { useLocation } from 'preact-iso';
import { useSession } from '../lib/session';
import { NotFound, PageHeader, Tabs } from '../ui';
import { Account } from './Account';
import { Audit } from './Audit';
import { Ceilings } from './Ceilings';
import { Members } from './Members';
import './settings.css';
import { Tokens } from './Tokens';

const tabs = [
  { href: '/settings', label: 'Members', Screen: Members },
  { href: '/settings/tokens', label: 'Tokens', Screen: Tokens, ownersOnly: true },
  { href: '/settings/ceilings', label: 'Ceilings', Screen: Ceilings },
  { href: '/settings/audit', label: 'Audit log', Screen: Audit },
  { href: '/settings/account', label: 'Account', Screen: Account },
];

export default function Settings() {
  const { me, isOwner } = useSession();
  const { path } = useLocation();
  const offered = tabs.filter((tab) => isOwner || !tab.ownersOnly);
  const current = offered.find((tab) => tab.href === path);
  if (!current) return <NotFound />;
  return (
    <>
      <PageHeader title="Settings" description={`Who can reach ${me.tenant.name}, and what they have changed.`} />
      <Tabs label="Settings" tabs={offered} current={path} />
      <current.Screen />
    </>
  );
}
