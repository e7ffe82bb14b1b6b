import { LocationProvider, useLocation } from 'preact-iso';
import { Overlays, Toaster } from '../ui';
import { section } from './section';
import { SignedIn } from './SignedIn';

const Account = section(() => import('../account'));
const Operator = section(() => import('../operator'));
const accountPaths = ['/login', '/signup', '/forgot', '/reset', '/join', '/confirm'];

// Links to the API, its reference and plain files are left to the browser.
const uiPaths = /^\/(?!v1\/|docs|licenses\.txt)/;

export function App() {
  return (
    <LocationProvider scope={uiPaths}>
      <Entrance />
      <Overlays />
      <Toaster />
    </LocationProvider>
  );
}

function Entrance() {
  const { path } = useLocation();
  if (path.split('/')[1] === 'operator') return <Operator />;
  return accountPaths.includes(path) ? <Account /> : <SignedIn />;
}
