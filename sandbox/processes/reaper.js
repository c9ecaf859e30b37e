// Cleans up after a parent that could not. The parent lists duties on standard input, and the kernel closes that pipe
// however the parent ends, SIGKILL included.
const fs = require("node:fs");
const readline = require("node:readline");
const { killFamily, killSession } = require("./tree");

const duties = new Map();

readline
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, duty } = JSON.parse(line);
    if (duty) duties.set(id, duty);
    else duties.delete(id);
  })
  .on("close", () => {
    const all = (kind) => [...duties.values()].flatMap((duty) => duty[kind] ?? []);
    // Processes go first, or they would write into what has been tidied.
    const members = new Set(all("processes"));
    killFamily(({ id }) => members.has(id));
    all("session").forEach((leader) => killSession(leader));
    all("folder").forEach((folder) => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  });
