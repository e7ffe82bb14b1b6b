export default () => <h1>Keys</h1>;
