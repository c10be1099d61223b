import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { claudeCode, createSandbox } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
import { CHECK, hooks, requireTests } from "./stack.mjs";

const MAX_ROUNDS = 5;

const specPath = process.argv[2];
if (!specPath) throw new Error("Usage: sandmarket run spec-to-pr -- SPEC_FILE");
if (!process.stdin.isTTY) throw new Error("Run this in a terminal: you approve the design.");
const spec = readFileSync(specPath, "utf8");
const title = spec.match(/^\uFEFF?# +(.+)/m)?.[1].trim() ?? `Implement ${specPath}`;

// Find out about a missing login now, before any agent has run.
execFileSync("gh", ["auth", "status"]);

await using sandbox = await createSandbox({
  branch: `spec/${Date.now()}`,
  sandbox: docker(),
  hooks,
});
await requireTests(sandbox);
const base = (await sandbox.exec("git rev-parse HEAD")).stdout.trim();

const { stdout: criteria } = await sandbox.run({
  name: "analyst",
  agent: claudeCode("claude-sonnet-4-6"),
  promptFile: ".sandcastle/prompts/analyse.md",
  promptArgs: { SPEC: spec },
});

let plan = "None yet.";
let answer = "None yet.";
while (!/^y(es)?$/i.test(answer)) {
  const design = await sandbox.run({
    name: "architect",
    agent: claudeCode("claude-opus-4-8", { effort: "high" }),
    promptFile: ".sandcastle/prompts/design.md",
    promptArgs: { CRITERIA: criteria, PREVIOUS: plan, NOTES: answer },
  });
  plan = design.stdout;
  answer = await ask(`\n${plan}\n\nType yes to build and push this, no to stop, or what to change.`);
  if (/^(no?)?$/i.test(answer)) await stop("Stopped at the design.");
}

await sandbox.run({
  name: "test-writer",
  agent: claudeCode("claude-sonnet-4-6"),
  promptFile: ".sandcastle/prompts/write-tests.md",
  promptArgs: { PLAN: plan },
});
const testsCommit = (await sandbox.exec("git rev-parse HEAD")).stdout.trim();
if (testsCommit === base) await stop("No acceptance tests were committed.");

let feedback = "None yet.";
let approved = false;
for (let round = 1; round <= MAX_ROUNDS && !approved; round++) {
  await sandbox.run({
    name: "builder",
    agent: claudeCode("claude-opus-4-8"),
    promptFile: ".sandcastle/prompts/build.md",
    promptArgs: { PLAN: plan, FEEDBACK: feedback, CHECK },
  });

  const check = await sandbox.exec(CHECK);
  if (check.exitCode !== 0) {
    feedback = `The checks failed:\n${check.stdout.slice(-8000)}`;
    continue;
  }

  const review = await sandbox.run({
    name: "reviewer",
    agent: claudeCode("claude-opus-4-8", { effort: "high" }),
    promptFile: ".sandcastle/prompts/review.md",
    promptArgs: { PLAN: plan, BASE: base, TESTS_COMMIT: testsCommit },
  });
  approved = review.stdout.trimEnd().endsWith("<verdict>approve</verdict>");
  feedback = review.stdout;
}
if (!approved) await stop(`Not approved after ${MAX_ROUNDS} rounds:\n${feedback}`);

const { stdout: description } = await sandbox.run({
  name: "documenter",
  agent: claudeCode("claude-sonnet-4-6"),
  promptFile: ".sandcastle/prompts/document.md",
  promptArgs: { PLAN: plan, BASE: base },
});

const recheck = await sandbox.exec(CHECK);
if (recheck.exitCode !== 0) await stop(`The last check failed:\n${recheck.stdout.slice(-4000)}`);

execFileSync("git", ["push", "origin", sandbox.branch], { stdio: "inherit" });
execFileSync(
  "gh",
  ["pr", "create", "--draft", "--head", sandbox.branch, "--title", title, "--body-file", "-"],
  { input: description, stdio: ["pipe", "inherit", "inherit"] },
);

async function stop(reason: string): Promise<never> {
  console.error(`${reason}\nNothing was pushed. Any work so far is on ${sandbox.branch}`);
  await sandbox.close();
  process.exit(1);
}

async function ask(question: string): Promise<string> {
  console.log(question);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const reply = await terminal.question("> ");
  terminal.close();
  return reply.trim();
}
