import { lazy, LocationProvider, Route, Router, useLocation } from 'preact-iso';
import { Toaster } from '../ui';
import { SignedIn } from './SignedIn';

const Account = lazy(() => import('../account'));
const accountPaths = ['/login', '/signup', '/forgot', '/reset', '/join'];

// Links to the API, its reference and plain files are left to the browser.
const uiPaths = /^\/(?!v1\/|docs|licenses\.txt)/;

export function App() {
  return (
    <LocationProvider scope={uiPaths}>
      <Entrance />
      <Toaster />
    </LocationProvider>
  );
}

function Entrance() {
  const { path } = useLocation();
  if (!accountPaths.includes(path)) return <SignedIn />;
  return (
    <Router>
      {accountPaths.map((accountPath) => (
        <Route key={accountPath} path={accountPath} component={Account} />
      ))}
    </Router>
  );
}
