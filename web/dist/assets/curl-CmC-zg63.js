var e={user:`42`,ip:`203.0.113.7`};function t(t,n=e){let r=JSON.stringify(n).replaceAll(`'`,String.raw`'\''`);return`curl ${location.origin}/v1/check \\
  -H "Authorization: Bearer ${t}" \\
  -d '${r}'`}export{e as n,t};