import { useEffect, useState } from 'preact/hooks';

type Theme = 'light' | 'dark';

const choice = 'headgate.theme';
// A new list each time: in Chromium, reading `matches` just after a change can cost that list its change event.
const systemIsDark = () => matchMedia('(prefers-color-scheme: dark)');
const listeners = new Set<(theme: Theme) => void>();

const systemTheme = (): Theme => (systemIsDark().matches ? 'dark' : 'light');
const currentTheme = () => (localStorage.getItem(choice) as Theme | null) ?? systemTheme();

function applyTheme() {
  const theme = currentTheme();
  document.documentElement.dataset.theme = theme;
  for (const listener of listeners) listener(theme);
}

export function followTheme() {
  applyTheme();
  systemIsDark().addEventListener('change', applyTheme);
}

/** Switching back to the system's theme follows the system again. */
export function toggleTheme() {
  const other = currentTheme() === 'dark' ? 'light' : 'dark';
  if (other === systemTheme()) localStorage.removeItem(choice);
  else localStorage.setItem(choice, other);
  applyTheme();
}

export function useTheme(): Theme {
  const [theme, setTheme] = useState(currentTheme);
  useEffect(() => {
    listeners.add(setTheme);
    return () => void listeners.delete(setTheme);
  }, []);
  return theme;
}
