import { Route, Router } from 'preact-iso';
import { NotFound } from '../ui';
import { section } from './section';

const Overview = section(() => import('../overview'));

const sections = Object.entries({
  start: section(() => import('../start')),
  plans: section(() => import('../plans')),
  keys: section(() => import('../keys')),
  owners: section(() => import('../owners')),
  billing: section(() => import('../billing')),
  decisions: section(() => import('../decisions')),
  bans: section(() => import('../bans')),
  alerts: section(() => import('../alerts')),
  settings: section(() => import('../settings')),
});

// With and without the slash and star, so that a section's own Router gets the rest of the path.
const routes = [
  <Route path="/" component={Overview} />,
  ...sections.flatMap(([name, Section]) => [
    <Route path={`/${name}`} component={Section} />,
    <Route path={`/${name}/*`} component={Section} />,
  ]),
  <Route default component={NotFound} />,
];

export function Screens() {
  return <Router>{routes}</Router>;
}
