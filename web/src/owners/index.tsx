import { Route, Router } from 'preact-iso';
import { NotFound } from '../ui';
import { OwnerList } from './OwnerList';
import { OwnerPage } from './OwnerPage';

export default function Owners() {
  return (
    <Router>
      <Route path="/" component={OwnerList} />
      <Route path="/:owner" component={OwnerPage} />
      <Route default component={NotFound} />
    </Router>
  );
}
