import { claudeCode, createSandbox } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";

const CHECK = "(npm run build --if-present && CI=true npm test) 2>&1";

// Both values reach shell commands, so only a package name and a plain version get through.
const [name = "", version = "latest"] = process.argv.slice(2);
if (!/^(@\w[\w.-]*\/)?\w[\w.-]*$/.test(name) || !/^\w[\w.-]*$/.test(version)) {
  throw new Error("Usage: sandmarket run dependency-upgrader -- PACKAGE [VERSION]");
}

await using sandbox = await createSandbox({
  branch: `upgrade/${name.replace(/\W/g, "")}-${Date.now()}`,
  sandbox: docker(),
  hooks: { sandbox: { onSandboxReady: [{ command: "npm ci", timeoutMs: 300_000 }] } },
});

const before = await sandbox.exec(CHECK);
if (before.exitCode !== 0) {
  throw new Error(`The project fails before the upgrade:\n${before.stdout.slice(-4000)}`);
}

const research = await sandbox.run({
  name: "researcher",
  agent: claudeCode("claude-sonnet-4-6", { effort: "high" }),
  promptFile: ".sandcastle/research.md",
  promptArgs: { PACKAGE: name, VERSION: version },
});

// A peer conflict is not fatal here: the migrator sees npm's message and resolves it.
const install = await sandbox.exec(`npm install '${name}@${version}' 2>&1`);

const migration = await sandbox.run({
  name: "migrator",
  agent: claudeCode("claude-sonnet-4-6"),
  promptFile: ".sandcastle/migrate.md",
  promptArgs: {
    PACKAGE: name,
    VERSION: version,
    BRIEFING: research.stdout,
    INSTALL_LOG: install.stdout.slice(-4000),
    CHECK,
  },
});
console.log(migration.stdout);

// Reinstalling shows that the committed lockfile works, whatever is in node_modules.
const after = await sandbox.exec(`! git status --porcelain | grep . && npm ci 2>&1 && ${CHECK}`);
if (migration.commits.length > 0 && after.exitCode === 0) {
  console.log(`${sandbox.branch} builds and passes its tests.`);
} else {
  console.error(`The upgrade on ${sandbox.branch} is unfinished:\n${after.stdout.slice(-4000)}`);
  process.exitCode = 1;
}
