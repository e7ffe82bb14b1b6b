import { Route, Router } from 'preact-iso';
import { NotFound } from '../ui';
import { KeyList } from './KeyList';
import { KeyPage } from './KeyPage';

export default function Keys() {
  return (
    <Router>
      <Route path="/" component={KeyList} />
      <Route path="/:id" component={KeyPage} />
      <Route default component={NotFound} />
    </Router>
  );
}
