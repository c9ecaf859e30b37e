/** Access policies for one pod under default deny, and whom each lets in. The live suite asks real proxies the same. */
export const PORTS = { http: 8080, api: 8081, open: 8082, net: 8083, closed: 8084, audited: 8085, both: 8086 };
export const PROBE = "/ready";

/** `plain` has no proxy. */
export const CALLERS = {
  web: { namespace: "shop", serviceAccount: "web" },
  other: { namespace: "shop", serviceAccount: "other" },
  monitor: { namespace: "monitoring", serviceAccount: "web" },
  plain: {},
};

/** By port. `addresses` has each caller's. */
export const policiesFor = (addresses) => ({
  http: {
    port: "http",
    allow: [
      { serviceAccount: "web" },
      { namespace: "monitoring", paths: ["/metrics"] },
      { serviceAccount: "other", paths: ["/metrics/deep", "/admin/"] },
      { anyone: true, paths: ["/public"] },
    ],
  },
  api: { port: "8081", allow: [{ serviceAccount: "web", namespace: "monitoring" }, { serviceAccount: "other" }] },
  open: { port: "open", allow: [{ anyone: true }] },
  net: { port: "net", allow: [{ networks: [addresses.plain, `${addresses.other}/32`] }] },
  audited: { port: "audited", allow: [{ serviceAccount: "web" }], audit: true },
  both: { port: "both", allow: [{ namespace: "shop", networks: [addresses.web, addresses.monitor, addresses.plain] }] },
});

const ALL = Object.keys(CALLERS).join(" ");
/** The port, the path, and the callers that get through. */
export const ALLOWED = [
  ["http", "/data", "web"],
  ["http", "/metrics", "web monitor"],
  ["http", "/metrics/one", "web monitor"],
  ["http", "/metrics/deep/one", "web other monitor"],
  ["http", "/metricsx", "web"],
  ["http", "/admin", "web other"],
  ["http", "/public/logo", ALL],
  ["http", PROBE, ALL],
  ["api", "/data", "other monitor"],
  ["open", "/data", ALL],
  ["net", "/data", "other plain"],
  ["closed", "/data", ""],
  ["audited", "/data", ALL],
  ["both", "/data", "web"],
];
