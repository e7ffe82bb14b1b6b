export default () => <h1>Account</h1>;
