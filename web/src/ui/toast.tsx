import { useEffect, useState } from 'preact/hooks';
import { Icon } from './Icon';

interface Toast {
  text: string;
  tone: 'success' | 'danger';
}

const lifetime = 5000;
let show: ((toast: Toast) => void) | undefined;

export function toast(text: string, tone: Toast['tone'] = 'success') {
  show?.({ text, tone });
}

export function Toaster() {
  const [toasts, setToasts] = useState<Toast[]>([]);
  useEffect(() => {
    show = (added) => {
      setToasts((shown) => [...shown, added]);
      setTimeout(() => setToasts((shown) => shown.filter((other) => other !== added)), lifetime);
    };
  }, []);
  return (
    <div class="toasts" role="status">
      {toasts.map((shown) => (
        <div key={shown} class={`toast tone-${shown.tone}`}>
          <Icon name={shown.tone === 'success' ? 'check' : 'warning'} />
          {shown.text}
        </div>
      ))}
    </div>
  );
}
