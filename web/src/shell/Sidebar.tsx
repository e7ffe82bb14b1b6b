import { useEffect, useState } from 'preact/hooks';
import { useLocation } from 'preact-iso';
import { api, call } from '../api';
import { leave } from '../lib/session';
import { toggleTheme, useTheme } from '../lib/theme';
import { Button, Icon, type IconName, toast } from '../ui';
import { Brand } from './Brand';
import { TeamSwitcher } from './Teams';

const links: { section: string; label: string; icon: IconName }[] = [
  { section: '', label: 'Overview', icon: 'overview' },
  { section: 'plans', label: 'Plans', icon: 'plans' },
  { section: 'keys', label: 'Keys', icon: 'key' },
  { section: 'owners', label: 'Owners', icon: 'owners' },
  { section: 'billing', label: 'Billing', icon: 'billing' },
  { section: 'decisions', label: 'Decisions', icon: 'decisions' },
  { section: 'bans', label: 'Bans', icon: 'ban' },
  { section: 'alerts', label: 'Alerts', icon: 'bell' },
  { section: 'settings', label: 'Settings', icon: 'settings' },
];

function logOut() {
  call(api.POST('/v1/logout')).then(
    () => leave(),
    (error: Error) => toast(error.message, 'danger'),
  );
}

/** On a narrow screen it is a bar whose menu folds out. */
export function Sidebar() {
  const { path } = useLocation();
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [path]);
  const current = path.split('/')[1];
  return (
    <header class={open ? 'sidebar open' : 'sidebar'}>
      <a class="skip-link" href="#main">
        Skip to content
      </a>
      <div class="sidebar-top">
        <Brand />
        <Button
          variant="ghost"
          icon={open ? 'close' : 'menu'}
          aria-label="Menu"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        />
      </div>
      <nav aria-label="Main">
        {links.map(({ section, label, icon }) => (
          <a key={section} href={`/${section}`} aria-current={section === current ? 'page' : undefined}>
            <Icon name={icon} />
            {label}
          </a>
        ))}
      </nav>
      <SidebarFoot />
    </header>
  );
}

function SidebarFoot() {
  const theme = useTheme();
  return (
    <div class="sidebar-foot">
      <a href="/docs" target="_blank">
        <Icon name="book" />
        API reference
      </a>
      <button type="button" onClick={toggleTheme}>
        <Icon name="theme" />
        {theme === 'dark' ? 'Light theme' : 'Dark theme'}
      </button>
      <button type="button" onClick={logOut}>
        <Icon name="logout" />
        Log out
      </button>
      <TeamSwitcher />
    </div>
  );
}
