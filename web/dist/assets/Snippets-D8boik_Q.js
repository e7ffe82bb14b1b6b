import{E as e,H as t,It as i,Wt as a}from"./index-DWyBp5nd.js";import{n,r}from"./curl-R6VwvyGd.js";var{user:o,ip:s}=r,c={curl:{write:function({secret:e=`$HEADGATE_KEY`,tenant:t}){let i=n(e);return t?i.replace(`  -d `,`  -H "X-Headgate-Tenant: ${t}" \\
  -d `):i},folder:``},Go:{write:function({secret:e,tenant:t}){let i=e?`"${e}"`:`os.Getenv("HEADGATE_KEY")`,a=t?`, client.WithTenant("${t}")`:``;return`import "github.com/headgate-quota/headgate/client"

headgate, err := client.New("${location.origin}", ${i}${a})
if err != nil {
    log.Fatal(err)
}
decision, err := headgate.Check(ctx, client.Check{User: "${o}", IP: "${s}"})
fmt.Println(decision.Allowed, err)`},folder:`client`},TypeScript:{write:function({secret:e,tenant:t}){let i=e?`"${e}"`:`process.env.HEADGATE_KEY`,a=t?`, tenant: "${t}"`:``;return`import { Headgate } from "@headgate/client";

const headgate = new Headgate({ url: "${location.origin}", key: ${i}${a} });
const decision = await headgate.check({ user: "${o}", ip: "${s}" });
console.log(decision.allowed);`},folder:`sdk/typescript`},Python:{write:function({secret:e,tenant:t}){let i=e?`"${e}"`:`os.environ["HEADGATE_KEY"]`,a=t?`, tenant="${t}"`:``;return`${e?``:`import os
`}from headgate import Headgate

client = Headgate(url="${location.origin}", key=${i}${a})
decision = client.check(user="${o}", ip="${s}")
print(decision.allowed)`},folder:`sdk/python`},Java:{write:function({secret:e,tenant:t}){let i=e?`"${e}"`:`System.getenv("HEADGATE_KEY")`;return`import io.github.headgatequota.*;

Headgate headgate = Headgate.${t?`builder().url("${location.origin}").key(${i}).tenant("${t}").build()`:`create("${location.origin}", ${i})`};
Decision decision = headgate.check(Check.create().user("${o}").ip("${s}"));
System.out.println(decision.allowed());`},folder:`sdk/java`}},l=Object.keys(c).map(e=>({value:e,label:e}));function u(n){let[r,o]=a(`curl`),{write:s,folder:u}=c[r];return i(`div`,{class:`stack tight`,children:[i(e,{label:`Language`,value:r,options:l,onChange:o}),i(t,{label:u?`A check in ${r}`:`Command`,text:s(n)}),u&&i(`p`,{class:`muted small`,children:[`The client and its middleware are in `,i(`code`,{children:u}),` of Headgate’s repository.`]})]})}export{u as t};