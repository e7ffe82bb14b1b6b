export default () => <h1>Plans</h1>;
