import { randomUUID } from "node:crypto";
import * as sandcastle from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
import { CHECK, hooks, requireTests } from "./stack.mjs";

const task = process.argv.slice(2).join(" ");
if (!task) throw new Error('Usage: sandmarket run best-of-three -- "TASK"');

// Random names keep the authors from the judge, and shuffle the order in which it reads.
const newBranch = () => `best-of-three/${randomUUID().slice(0, 8)}`;

await using first = await sandcastle.createSandbox({ branch: newBranch(), sandbox: docker(), hooks });
await requireTests(first);
await using second = await sandcastle.createSandbox({ branch: newBranch(), sandbox: docker(), hooks });
await using third = await sandcastle.createSandbox({ branch: newBranch(), sandbox: docker(), hooks });
const base = (await first.exec("git rev-parse HEAD")).stdout.trim();

const attempts = await Promise.allSettled([
  first.run({
    name: "claude-entrant",
    agent: sandcastle.claudeCode("claude-opus-4-8"),
    promptFile: ".sandcastle/attempt.md",
    promptArgs: { TASK: task },
  }),
  second.run({
    name: "codex-entrant",
    agent: sandcastle.codex("gpt-5.4", { effort: "high" }),
    promptFile: ".sandcastle/attempt.md",
    promptArgs: { TASK: task },
  }),
  third.run({
    name: "cursor-entrant",
    agent: sandcastle.cursor("composer-2"),
    promptFile: ".sandcastle/attempt.md",
    promptArgs: { TASK: task },
  }),
]);

const entries = [
  { author: "Claude Code", sandbox: first, attempt: attempts[0] },
  { author: "Codex", sandbox: second, attempt: attempts[1] },
  { author: "Cursor", sandbox: third, attempt: attempts[2] },
];
const finalists: string[] = [];
for (const { author, sandbox, attempt } of entries) {
  let outcome = "passed";
  if (attempt.status === "rejected") outcome = `crashed: ${attempt.reason}`;
  else if (attempt.value.commits.length === 0) outcome = "committed nothing";
  else if ((await sandbox.exec(CHECK)).exitCode !== 0) outcome = "failed the check";
  else finalists.push(sandbox.branch);
  console.log(`${author} (${sandbox.branch}) ${outcome}`);
}
if (finalists.length === 0) throw new Error("No attempt passed, so there is nothing to judge.");

const verdict = await sandcastle.run({
  name: "judge",
  agent: sandcastle.claudeCode("claude-opus-4-8", { effort: "high" }),
  sandbox: docker(),
  hooks,
  branchStrategy: { type: "branch", branch: newBranch(), baseBranch: base },
  promptFile: ".sandcastle/judge.md",
  promptArgs: { TASK: task, BASE: base, BRANCHES: finalists.sort().join("\n") },
  output: sandcastle.Output.string({ tag: "winner", maxRetries: 1 }),
});
console.log(`\n${verdict.stdout}\n`);

const winner = entries.find((entry) => entry.sandbox.branch === verdict.output);
if (winner && finalists.includes(verdict.output)) {
  console.log(`${winner.author} wins. Merge it with: git merge ${winner.sandbox.branch}`);
} else {
  console.error("The judge chose none of them.");
  process.exitCode = 1;
}
