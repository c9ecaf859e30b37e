// Finds and ends what a child process started. Plain JavaScript, because the reaper runs without a compiler.
const fs = require("node:fs");

/** The live processes, or none on a system without /proc. `id` stays unique when a process ID is reused. */
function listProcesses() {
  const pids = fs.existsSync("/proc/self/stat") ? fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return pids.flatMap((pid) => {
    try {
      const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      if (fields[0] === "Z") return [];
      return [{ pid: Number(pid), parent: Number(fields[1]), session: Number(fields[3]), id: `${pid}@${fields[19]}` }];
    } catch {
      return [];
    }
  });
}

/** The processes that `isRoot` picks, with all their descendants. */
function family(isRoot) {
  const all = listProcesses();
  const members = new Set(all.filter(isRoot));
  for (const member of members) all.filter(({ parent }) => parent === member.pid).forEach((one) => members.add(one));
  return [...members];
}

function kill(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It ended by itself.
  }
}

/** Kills a family and waits for it to go. Several rounds, because a member may fork while it is being listed. */
function killFamily(isRoot) {
  for (let round = 0; round < 200; round++) {
    const members = family(isRoot);
    if (members.length === 0) return;
    members.forEach(({ pid }) => kill(pid));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  }
}

/** Pulumi gives each plugin a process group of its own, so only the session holds everything that a child started. */
function killSession(leader) {
  killFamily(({ session }) => session === leader);
  kill(-leader);
}

module.exports = { family, kill, killFamily, killSession };
