export default () => <h1>Alerts</h1>;
