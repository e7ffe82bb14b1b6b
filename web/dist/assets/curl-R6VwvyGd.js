var e={user:`42`,ip:`203.0.113.7`};function t(t,n=e){let r=JSON.stringify(n).replaceAll(`'`,String.raw`'\''`);return`curl ${location.origin}/v1/check \\
  -H "Authorization: Bearer ${t}" \\
  -d '${r}'`}var n=(e,n)=>t(e).replace(/^curl (\S+)/,`curl -s -o /dev/null -w '%{http_code} ' '$1?try=[1-${n}]'`);export{t as n,e as r,n as t};