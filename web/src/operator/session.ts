import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

// The token is kept for this tab alone, and goes when the tab is closed.
const place = 'headgate.operator';

export const storedToken = () => sessionStorage.getItem(place) ?? undefined;

export function storeToken(token: string | undefined) {
  if (token) sessionStorage.setItem(place, token);
  else sessionStorage.removeItem(place);
}

export const bearer = (token: string) => ({ headers: { Authorization: `Bearer ${token}` } });

export const TokenContext = createContext('');

/** The options that make a request the operator's. */
export const useOperator = () => bearer(useContext(TokenContext));
