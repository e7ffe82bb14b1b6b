import { type ComponentChildren, Fragment } from 'preact';
import { useEffect, useState } from 'preact/hooks';

type Overlay = () => ComponentChildren;

let change: ((next: (shown: Overlay[]) => Overlay[]) => void) | undefined;

/** Shows a dialog that outlives whatever asked for it, and resolves to what it is closed with. */
export function present<T = void>(dialog: (close: (result: T) => void) => ComponentChildren): Promise<T> {
  return new Promise((resolve) => {
    const overlay: Overlay = () =>
      dialog((result) => {
        change?.((shown) => shown.filter((other) => other !== overlay));
        resolve(result);
      });
    // A form that closes just now first hands the focus back, so that this dialog can return it there.
    setTimeout(() => change?.((shown) => [...shown, overlay]));
  });
}

export function Overlays() {
  const [shown, setShown] = useState<Overlay[]>([]);
  useEffect(() => {
    change = setShown;
  }, []);
  return shown.map((overlay) => <Fragment key={overlay}>{overlay()}</Fragment>);
}
