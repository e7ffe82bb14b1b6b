import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';

export interface Mailbox {
  /** A value for HEADGATE_SMTP_URL. */
  url: string;
  /** Each mail's headers and text, with long lines joined again. */
  mails: string[];
  close: () => void;
}

function serve(socket: Socket, mails: string[]) {
  let lines: string[] | undefined;
  socket.write('220 mailbox\r\n');
  const input = createInterface({ input: socket, crlfDelay: Infinity }).on('error', () => socket.destroy());
  input.on('line', (line) => {
    if (lines && line !== '.') return void lines.push(line);
    if (lines) mails.push(lines.join('\n').replaceAll('=\n', ''));
    lines = line === 'DATA' ? [] : undefined;
    socket.write(`${{ DATA: 354, QUIT: 221 }[line] ?? 250} ok\r\n`);
  });
}

/** Starts a mail server on loopback that accepts everything. */
export async function openMailbox(): Promise<Mailbox> {
  const mails: string[] = [];
  const server = createServer((socket) => serve(socket, mails));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { url: `smtp://127.0.0.1:${port}?tls=none`, mails, close: () => server.close() };
}
