import { curlCheck, sampleCheck } from './curl';

/** Without a secret, a snippet reads HEADGATE_KEY. An imported key needs its tenant. */
export interface Credentials {
  secret?: string;
  tenant?: string;
}

const { user, ip } = sampleCheck;

function curl({ secret = '$HEADGATE_KEY', tenant }: Credentials) {
  const command = curlCheck(secret);
  return tenant ? command.replace('  -d ', `  -H "X-Headgate-Tenant: ${tenant}" \\\n  -d `) : command;
}

function go({ secret, tenant }: Credentials) {
  const key = secret ? `"${secret}"` : 'os.Getenv("HEADGATE_KEY")';
  const pinned = tenant ? `, client.WithTenant("${tenant}")` : '';
  return `import "github.com/headgate-quota/headgate/client"

headgate, err := client.New("${location.origin}", ${key}${pinned})
if err != nil {
    log.Fatal(err)
}
decision, err := headgate.Check(ctx, client.Check{User: "${user}", IP: "${ip}"})
fmt.Println(decision.Allowed, err)`;
}

function typescript({ secret, tenant }: Credentials) {
  const key = secret ? `"${secret}"` : 'process.env.HEADGATE_KEY';
  const pinned = tenant ? `, tenant: "${tenant}"` : '';
  return `import { Headgate } from "@headgate/client";

const headgate = new Headgate({ url: "${location.origin}", key: ${key}${pinned} });
const decision = await headgate.check({ user: "${user}", ip: "${ip}" });
console.log(decision.allowed);`;
}

function python({ secret, tenant }: Credentials) {
  const key = secret ? `"${secret}"` : 'os.environ["HEADGATE_KEY"]';
  const pinned = tenant ? `, tenant="${tenant}"` : '';
  return `${secret ? '' : 'import os\n'}from headgate import Headgate

client = Headgate(url="${location.origin}", key=${key}${pinned})
decision = client.check(user="${user}", ip="${ip}")
print(decision.allowed)`;
}

function java({ secret, tenant }: Credentials) {
  const key = secret ? `"${secret}"` : 'System.getenv("HEADGATE_KEY")';
  const made = tenant
    ? `builder().url("${location.origin}").key(${key}).tenant("${tenant}").build()`
    : `create("${location.origin}", ${key})`;
  return `import io.github.headgatequota.*;

Headgate headgate = Headgate.${made};
Decision decision = headgate.check(Check.create().user("${user}").ip("${ip}"));
System.out.println(decision.allowed());`;
}

/** A first check in each language, and the folder of the repository that has its client. */
export const snippets = {
  curl: { write: curl, folder: '' },
  Go: { write: go, folder: 'client' },
  TypeScript: { write: typescript, folder: 'sdk/typescript' },
  Python: { write: python, folder: 'sdk/python' },
  Java: { write: java, folder: 'sdk/java' },
};

export type Language = keyof typeof snippets;
