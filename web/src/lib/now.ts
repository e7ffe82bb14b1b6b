import { useEffect, useState } from 'preact/hooks';

/** The present, for text that would otherwise go on saying "5 minutes ago", or a time without its date after midnight. */
export function useNow(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 5000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}
