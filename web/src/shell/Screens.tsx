import { useErrorBoundary } from 'preact/hooks';
import { lazy, Route, Router } from 'preact-iso';
import { ErrorState, NotFound } from '../ui';

const Overview = lazy(() => import('../overview'));

const sections = Object.entries({
  start: lazy(() => import('../start')),
  plans: lazy(() => import('../plans')),
  keys: lazy(() => import('../keys')),
  owners: lazy(() => import('../owners')),
  decisions: lazy(() => import('../decisions')),
  alerts: lazy(() => import('../alerts')),
  settings: lazy(() => import('../settings')),
});

// With and without the slash and star, so that a section's own Router gets the rest of the path.
const routes = [
  <Route path="/" component={Overview} />,
  ...sections.flatMap(([name, section]) => [
    <Route path={`/${name}`} component={section} />,
    <Route path={`/${name}/*`} component={section} />,
  ]),
  <Route default component={NotFound} />,
];

export function Screens() {
  const [error] = useErrorBoundary() as [Error | undefined, unknown];
  if (error) return <ErrorState error={error} retry={() => location.reload()} />;
  return <Router>{routes}</Router>;
}
