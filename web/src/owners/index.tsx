export default () => <h1>Owners</h1>;
