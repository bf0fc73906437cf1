// A real OpenID Connect provider on loopback. Any password signs in the accounts that it is given.
//
// Usage: node oidc_provider.js CONFIG_JSON, with { port, redirect_uri, secret, jwk, accounts: { name: claims } }

import Provider from "oidc-provider";

const { port, redirect_uri, secret, jwk, accounts } = JSON.parse(process.argv[2]);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "openbook", client_secret: secret, redirect_uris: [redirect_uri] }],
  jwks: { keys: [jwk] },
  cookies: { keys: ["for tests"] },
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups", "hasgroups"] },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, ...accounts[id] }) }),
  extraTokenClaims: (_, token) => accounts[token.accountId],
  features: {
    resourceIndicators: {
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ scope: "ask", audience, accessTokenFormat: "jwt" }),
    },
  },
});

// Its login page asks another host for a font.
provider.use(async (context, next) => {
  await next();
  if (typeof context.body === "string") context.body = context.body.replace(/@import url\([^)]*\);/g, "");
});
provider.listen(port, "127.0.0.1", () => console.log("ready"));
