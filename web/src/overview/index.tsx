export default () => <h1>Overview</h1>;
