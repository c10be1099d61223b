import * as sandcastle from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
import { z } from "zod";
import { CHECK, hooks, requireTests } from "./stack.mjs";

const LABEL = "agent-ready";
const MAX_PARALLEL = 4;

const batch = `fixes/${Date.now()}`;

// The number reaches a shell block in fix.md, so the schema lets only integers through.
const Issue = z.object({ number: z.number().int().positive(), approach: z.string() });

const plan = await sandcastle.run({
  name: "planner",
  agent: sandcastle.claudeCode("claude-opus-4-8"),
  sandbox: docker(),
  branchStrategy: { type: "branch", branch: `${batch}/plan` },
  promptFile: ".sandcastle/plan.md",
  promptArgs: { LABEL, MAX_PARALLEL },
  output: sandcastle.Output.object({ tag: "plan", schema: z.array(Issue), maxRetries: 1 }),
});
const distinct = new Map(plan.output.map((issue) => [issue.number, issue]));
const issues = [...distinct.values()].slice(0, MAX_PARALLEL);

const outcomes = await Promise.allSettled(
  issues.map(async (issue) => {
    await using sandbox = await sandcastle.createSandbox({
      branch: `${batch}/issue-${issue.number}`,
      sandbox: docker(),
      hooks,
    });
    await requireTests(sandbox);
    const fix = await sandbox.run({
      name: "fixer",
      agent: sandcastle.claudeCode("claude-sonnet-4-6"),
      promptFile: ".sandcastle/fix.md",
      promptArgs: { NUMBER: issue.number, APPROACH: issue.approach },
    });
    if (fix.commits.length === 0) throw new Error(`No fix was committed. ${fix.stdout}`);
    const check = await sandbox.exec(CHECK);
    if (check.exitCode !== 0) throw new Error(`${sandbox.branch} fails its check.`);
    return sandbox.branch;
  }),
);

const passing: string[] = [];
for (const [index, outcome] of outcomes.entries()) {
  if (outcome.status === "fulfilled") passing.push(outcome.value);
  else console.error(`Left out #${issues[index].number}: ${outcome.reason}`);
}

if (passing.length > 0) {
  await using sandbox = await sandcastle.createSandbox({
    branch: `${batch}/all`,
    sandbox: docker(),
    hooks,
  });
  const merge = await sandbox.run({
    name: "integrator",
    agent: sandcastle.claudeCode("claude-sonnet-4-6"),
    promptFile: ".sandcastle/integrate.md",
    promptArgs: { BRANCHES: passing.join("\n") },
  });
  const ready = merge.commits.length > 0 && (await sandbox.exec(CHECK)).exitCode === 0;
  console.log(`${merge.stdout}\n\n${sandbox.branch} is ${ready ? "" : "not "}ready to review.`);
  if (!ready) process.exitCode = 1;
} else if (issues.length > 0) {
  process.exitCode = 1;
} else {
  console.log(`No open issue labelled ${LABEL} is ready to work on.`);
}
