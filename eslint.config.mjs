import js from "@eslint/js";
import globals from "globals";
import tseslint from "typescript-eslint";

const FOLDERS = [
  "core",
  "cluster",
  "guards",
  "cli",
  "components",
  "policies",
  "stacks",
  "testing",
  "sandbox",
  "tests",
  "examples",
  "index",
];
const PULUMI = { regex: "^@pulumi/", message: "This folder works without Pulumi." };
const IO = { regex: "^(node:)?(fs|https?|http2|net|tls|os|child_process)(/|$)", message: "core does no I/O." };
const NOT_PUBLIC = {
  regex: "(^|/)\\.\\.(/|$)|^/|^@meshwright/linkerd/(?!testing$)",
  message: "An example may import only its own files, other packages, and this package's public names.",
};

/** Lets a folder import only from itself and the folders in `allowed`, and nothing that `patterns` match. */
function layer(folder, allowed, ...patterns) {
  const others = FOLDERS.filter((other) => other !== folder && !allowed.includes(other));
  const message = `${folder} may import only ${[folder, ...allowed].join(", ")}.`;
  patterns.push({ regex: `^(\\.\\./)+(${others.join("|")})(/|$)`, message });
  return { files: [`${folder}/**/*.ts`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default tseslint.config(
  { ignores: ["**/dist"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }] },
  },
  {
    files: ["**/*.ts"],
    ignores: ["tests/**"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  layer("core", [], PULUMI, IO),
  layer("cluster", ["core"], PULUMI),
  layer("guards", ["core", "cluster"], PULUMI),
  layer("cli", ["core", "cluster", "guards"]),
  layer("components", ["core", "cluster", "guards"]),
  layer("policies", ["core"]),
  layer("testing", ["core"]),
  layer("stacks", ["core", "guards", "components"]),
  { files: ["**/*.js"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  {
    files: ["examples/**/*.{ts,js,mjs}"],
    rules: {
      "no-restricted-imports": ["error", { patterns: [NOT_PUBLIC] }],
      // The rule above does not see a require().
      "@typescript-eslint/no-require-imports": "error",
    },
  },
  { files: ["tests/**"], languageOptions: { globals: globals.mocha } },
);
