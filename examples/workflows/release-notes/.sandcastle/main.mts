import { copilot, run } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";

const CHANGELOG = "CHANGELOG.md";
const AUDIENCE = "developers who use this project and have never read its source";

// The tag goes into shell blocks and the version into a branch name, so both stay plain.
const PLAIN = /^[\w@][\w@./+-]*$/;
const [since = "", version = ""] = process.argv.slice(2);
if (!PLAIN.test(since) || !PLAIN.test(version)) {
  throw new Error("Usage: sandmarket run release-notes -- LAST_TAG NEW_VERSION");
}

const result = await run({
  name: "writer",
  agent: copilot("claude-sonnet-4.5"),
  sandbox: docker(),
  branchStrategy: { type: "branch", branch: `release-notes/${version}` },
  promptFile: ".sandcastle/write.md",
  promptArgs: { SINCE: since, VERSION: version, CHANGELOG, AUDIENCE },
});

if (result.commits.length > 0) {
  console.log(`Read the entry with: git show ${result.branch}`);
} else {
  console.error(`No entry was committed. The writer said:\n\n${result.stdout}`);
  process.exitCode = 1;
}
