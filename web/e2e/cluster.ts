import { type ChildProcess, execFileSync, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdtemp, rm } from 'node:fs/promises';
import { createServer, request } from 'node:http';
import type { AddressInfo, Server as Listener } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { Clock } from './clock';
import { type Server, startHeadgate } from './server';

const shell = (command: string) => execFileSync('sh', ['-c', command], { encoding: 'utf8' }).trim();

async function listen(listener: Listener): Promise<number> {
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return (listener.address() as AddressInfo).port;
}

async function freePort(): Promise<number> {
  const listener = createServer();
  const port = await listen(listener);
  await once(listener.close(), 'close');
  return port;
}

function ready(child: ChildProcess, log: Readable | null): Promise<ChildProcess> {
  return new Promise((resolve, reject) => {
    createInterface(log!).on('line', (line) => /ready to accept connections/i.test(line) && resolve(child));
    child.on('exit', () => reject(new Error(`${child.spawnfile} has stopped`)));
  });
}

/** PostgreSQL refuses to run as root. */
async function startPostgres(folder: string, port: number) {
  const found = shell('command -v initdb || ls /usr/lib/postgresql/*/bin/initdb | tail -1');
  const programs = dirname(shell(`realpath '${found}'`));
  const options: SpawnOptions = { cwd: folder };
  if (process.getuid?.() === 0) {
    Object.assign(options, { uid: Number(shell('id -u nobody')), gid: Number(shell('id -g nobody')) });
    await chown(folder, options.uid!, options.gid!);
  }
  const setUp = '-D data -U postgres -A trust -E UTF8 --locale=C --no-sync'.split(' ');
  execFileSync(join(programs, 'initdb'), setUp, options);
  const child = spawn(
    join(programs, 'postgres'),
    ['-D', 'data', '-F', '-h', '127.0.0.1', '-p', `${port}`, '-k', ''],
    options,
  );
  return ready(child, child.stderr);
}

function startRedis(folder: string, port: number) {
  const child = spawn('redis-server', ['--bind', '127.0.0.1', '--port', `${port}`, '--save', ''], { cwd: folder });
  return ready(child, child.stdout);
}

/** Sends each request to the next node, so that no test can rely on what one node remembers. */
function balancer(nodes: Server[]) {
  let turn = 0;
  return createServer((incoming, answer) => {
    const { method, headers, url = '' } = incoming;
    const passed = request(nodes[turn++ % nodes.length]!.url + url, { method, headers }, (reply) =>
      reply.pipe(answer.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(passed.on('error', () => answer.destroy()));
  });
}

/** Several nodes on a PostgreSQL and a Redis of their own, behind one address. */
export async function startCluster(count: number, settings: Record<string, string>, clock: Clock): Promise<Server> {
  const folder = await mkdtemp(join(tmpdir(), 'headgate-e2e-stores-'));
  const [databasePort, redisPort] = [await freePort(), await freePort()];
  const stores = await Promise.all([startPostgres(folder, databasePort), startRedis(folder, redisPort)]);
  const shared = {
    HEADGATE_DATABASE_URL: `postgres://postgres@127.0.0.1:${databasePort}/postgres?sslmode=disable`,
    HEADGATE_REDIS_URL: `redis://127.0.0.1:${redisPort}`,
    ...settings,
  };
  const nodes = await Promise.all(Array.from({ length: count }, () => startHeadgate(shared, clock)));
  const front = balancer(nodes);
  return {
    url: `http://127.0.0.1:${await listen(front)}`,
    run: nodes[0]!.run,
    followClock: async () => void (await Promise.all(nodes.map((node) => node.followClock()))),
    stop: async () => {
      front.close().closeAllConnections();
      await Promise.all(nodes.map((node) => node.stop()));
      await Promise.all(stores.map((store) => (store.kill('SIGINT'), once(store, 'exit'))));
      await rm(folder, { recursive: true });
    },
  };
}
