import { claudeCode, codex, createSandbox } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
import { CHECK, hooks, requireTests } from "./stack.mjs";

const MAX_ROUNDS = 4;
const APPROVAL = "<verdict>approve</verdict>";

const task = process.argv.slice(2).join(" ");
if (!task) throw new Error('Usage: sandmarket run review-loop -- "TASK"');

await using sandbox = await createSandbox({
  branch: `review-loop/${Date.now()}`,
  sandbox: docker(),
  hooks,
});
await requireTests(sandbox);
const base = (await sandbox.exec("git rev-parse HEAD")).stdout.trim();

let feedback = "None yet. This is the first round.";
let approved = false;

for (let round = 1; round <= MAX_ROUNDS && !approved; round++) {
  console.log(`Round ${round} of ${MAX_ROUNDS}`);
  await sandbox.run({
    name: "implementer",
    agent: claudeCode("claude-opus-4-8"),
    promptFile: ".sandcastle/implement.md",
    promptArgs: { TASK: task, BASE: base, FEEDBACK: feedback },
  });

  const check = await sandbox.exec(CHECK);
  if (check.exitCode !== 0) {
    feedback = `Tests failed, or files were left uncommitted:\n${check.stdout.slice(-8000)}`;
    continue;
  }

  const review = await sandbox.run({
    name: "reviewer",
    agent: codex("gpt-5.4", { effort: "high" }),
    promptFile: ".sandcastle/review.md",
    promptArgs: { TASK: task, BASE: base },
  });
  // A reviewer that changed the code has approved something untested.
  approved = review.stdout.trimEnd().endsWith(APPROVAL) && review.commits.length === 0;
  feedback = review.stdout;
}

if (approved) {
  console.log(`Approved. Merge it with: git merge ${sandbox.branch}`);
} else {
  console.error(`${sandbox.branch} was not approved. The last feedback:\n\n${feedback}`);
  process.exitCode = 1;
}
