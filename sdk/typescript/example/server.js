// An Express app behind Headgate. It reads HEADGATE_URL, HEADGATE_KEY and PORT.
import { Headgate } from '@headgate/client';
import { rateLimit } from '@headgate/client/express';
import express from 'express';

const headgate = new Headgate();
const app = express();

// A real app takes the user from its authentication, not from a header.
app.use(rateLimit(headgate, { user: (request) => request.get('X-User') }));

app.get('/items/:id', (request, response) => {
  response.json({ id: request.params.id, remaining: response.locals.headgate.remaining });
});

const server = app.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`Try: curl -i -H 'X-User: 42' http://127.0.0.1:${server.address().port}/items/1`);
});

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close(() => headgate.close()));
