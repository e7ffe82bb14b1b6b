export const sampleCheck = { user: '42', ip: '203.0.113.7' };

/** A command that sends a check to this server. */
export function curlCheck(secret: string, check: object = sampleCheck): string {
  const body = JSON.stringify(check).replaceAll("'", String.raw`'\''`);
  return `curl ${location.origin}/v1/check \\\n  -H "Authorization: Bearer ${secret}" \\\n  -d '${body}'`;
}

/** A command that sends the same check many times at once, and prints each status. */
export const curlBurst = (secret: string, times: number) =>
  curlCheck(secret).replace(/^curl (\S+)/, `curl -s -o /dev/null -w '%{http_code} ' '$1?try=[1-${times}]'`);
