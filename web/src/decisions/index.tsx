export default () => <h1>Decisions</h1>;
