import { useState } from 'preact/hooks';
import { api, call, useMutation } from '../api';
import { hourOptions, hoursFromNow } from '../lib/typed';
import { Confirm, FormDialog, Select, toast } from '../ui';
import { type Alert, patchAlert } from './lists';

interface DialogProps {
  alert: Alert;
  onChange: () => void;
  onClose: () => void;
}

export function MuteDialog({ alert, onChange, onClose }: DialogProps) {
  const [hours, setHours] = useState('1');
  const mute = useMutation(() =>
    patchAlert(alert.id, { muted_until: hoursFromNow(hours) })
      .then(onChange)
      .then(onClose),
  );
  return (
    <FormDialog title="Mute alert" submit="Mute" mutation={mute} onClose={onClose}>
      <p>
        <strong>{alert.name}</strong> goes on recording incidents, but does not announce them.
      </p>
      <Select label="Mute for" options={hourOptions} value={hours} onChange={setHours} />
    </FormDialog>
  );
}

export function DeleteDialog({ alert, onChange, onClose }: DialogProps) {
  const remove = async () => {
    await call(api.DELETE('/v1/alerts/{id}', { params: { path: { id: alert.id } } }));
    toast('Alert deleted');
    onChange();
  };
  return (
    <Confirm title="Delete alert" confirm="Delete alert" action={remove} onClose={onClose}>
      <p>
        <strong>{alert.name}</strong> stops watching, and its open incident is closed. Its past incidents stay.
      </p>
    </Confirm>
  );
}
