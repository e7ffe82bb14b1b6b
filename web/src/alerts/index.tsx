import { Route, Router } from 'preact-iso';
import { NotFound } from '../ui';
import './alerts.css';
import { Channels } from './Channels';
import { Deliveries } from './Deliveries';
import { IncidentPage } from './IncidentPage';
import { Incidents } from './Incidents';
import { Rules } from './Rules';

export default function Alerts() {
  return (
    <Router>
      <Route path="/" component={Rules} />
      <Route path="/channels" component={Channels} />
      <Route path="/incidents" component={Incidents} />
      <Route path="/incidents/:id" component={IncidentPage} />
      <Route path="/deliveries" component={Deliveries} />
      <Route default component={NotFound} />
    </Router>
  );
}
