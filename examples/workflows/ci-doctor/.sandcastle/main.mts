import { claudeCode, createSandbox } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";

const runId = process.env.CI_RUN_ID ?? "";
if (!/^\d+$/.test(runId)) {
  throw new Error("Set CI_RUN_ID to a failed run. To find one: gh run list --status failure");
}

// The log is fetched on the host, so your gh login stays out of the sandbox. Dependencies are
// left to the agents, because the install may be the very step that fails.
await using sandbox = await createSandbox({
  branch: `ci-doctor/${runId}-${Date.now()}`,
  sandbox: docker(),
  hooks: {
    host: {
      onWorktreeReady: [{ command: 'gh run view "$CI_RUN_ID" --log-failed > ci-doctor.log' }],
    },
    sandbox: { onSandboxReady: [{ command: "mv ci-doctor.log /tmp/ci.log" }] },
  },
});

const diagnosis = await sandbox.run({
  name: "diagnostician",
  agent: claudeCode("claude-opus-4-8", { effort: "high" }),
  promptFile: ".sandcastle/diagnose.md",
});
console.log(`\n${diagnosis.stdout}\n`);

let repaired = false;
if (diagnosis.stdout.trimEnd().endsWith("<cause>repository</cause>")) {
  const repair = await sandbox.run({
    name: "repairer",
    agent: claudeCode("claude-sonnet-4-6"),
    promptFile: ".sandcastle/repair.md",
    promptArgs: { DIAGNOSIS: diagnosis.stdout },
  });
  console.log(`${repair.stdout}\n`);
  repaired = repair.commits.length > 0;
}

console.log(repaired ? `A repair is on ${sandbox.branch}` : "No repair was committed.");
if (!repaired) process.exitCode = 1;
