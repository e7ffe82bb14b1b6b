import '@fontsource-variable/inter/wght.css';
import { render } from 'preact';
import { followTheme } from './lib/theme';
import { App } from './shell/App';
import './styles/index.css';

followTheme();
render(<App />, document.body);
