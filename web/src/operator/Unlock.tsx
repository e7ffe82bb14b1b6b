import { useState } from 'preact/hooks';
import '../account/account.css';
import { Heading, Submit } from '../account/parts';
import { api, ApiError, call, useMutation } from '../api';
import { Brand } from '../shell/Brand';
import { Form, TextField } from '../ui';
import { bearer } from './session';

const wrongToken = new ApiError('That is not this server’s operator token.', 401);

export function Unlock({ onOpen }: { onOpen: (token: string) => void }) {
  const [typed, setTyped] = useState('');
  const unlock = useMutation(async () => {
    const token = typed.trim();
    // A browser refuses to put other characters in a header.
    if (!/^[ -~]+$/.test(token)) throw wrongToken;
    await call(api.GET('/v1/operator/status', bearer(token))).catch((cause: ApiError) => {
      throw cause.status === 401 ? wrongToken : cause;
    });
    onOpen(token);
  });
  return (
    <main class="account">
      <Brand />
      <div class="card account-card stack">
        <Heading title="Operator’s console">For whoever runs this server.</Heading>
        <Form mutation={unlock}>
          <TextField
            label="Operator token"
            hint="The value of HEADGATE_OPERATOR_TOKEN."
            type="password"
            required
            value={typed}
            onChange={setTyped}
          />
          <Submit mutation={unlock}>Open the console</Submit>
        </Form>
      </div>
    </main>
  );
}
