import { Route, Router } from 'preact-iso';
import { NotFound } from '../ui';
import { PlanList } from './PlanList';
import { PlanScreen } from './PlanScreen';
import './styles/index.css';

export default function Plans() {
  return (
    <Router>
      <Route path="/" component={PlanList} />
      <Route path="/:name" component={PlanScreen} />
      <Route default component={NotFound} />
    </Router>
  );
}
