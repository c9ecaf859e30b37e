import assert from "node:assert/strict";
import { environmentProxy } from "../../cluster/proxy";

describe("the proxy that the environment names", () => {
  const PROXY = "http://proxy.test:3128";
  const isUsed = (server, NO_PROXY = "") => environmentProxy(server, { HTTPS_PROXY: PROXY, NO_PROXY }) === PROXY;

  for (const [server, exceptions, used] of [
    ["https://api.example.test", "", true],
    ["http://api.example.test", "", false],
    ["https://localhost:6443", "", false],
    ["https://127.8.0.1", "", false],
    ["https://[::1]:6443", "", false],
    ["https://api.example.test", "*", false],
    ["https://api.example.test", "other.test, EXAMPLE.test", false],
    ["https://example.test", "example.test", false],
    ["https://example.test", ".example.test", true],
    ["https://api.example.test", "*.example.test", false],
    ["https://badexample.test", "example.test", true],
    ["https://api.example.test", "example.test:443", false],
    ["https://api.example.test:6443", "example.test:443", true],
    ["https://192.0.2.7", "192.0.2.0/24", false],
    ["https://192.0.2.7", "192.0.2.0/30,192.0.2.0/99,192.0.2.0/,2.7", true],
    ["https://[2001:db8::7]:6443", "[2001:db8:0::7]:6443", false],
    ["https://[2001:db8::7]", "2001:db8::/32", false],
  ]) {
    it(`is ${used ? "" : "not "}used for ${server} with NO_PROXY "${exceptions}"`, () =>
      assert.equal(isUsed(server, exceptions), used));
  }
});
