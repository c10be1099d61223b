// What depends on your project's language. For another one, replace these commands and add
// its tools to the Dockerfile. Node comes last, since Sandcastle itself needs a package.json.
import type { Sandbox } from "@ai-hero/sandcastle";

const INSTALL = `if [ -f Cargo.toml ]; then cargo fetch
elif [ -f go.mod ]; then go mod download
elif [ -f uv.lock ]; then uv sync --frozen --inexact --all-extras
elif [ -f requirements.txt ]; then pip install $(printf ' -r %s' requirements*.txt)
elif [ -f pyproject.toml ] || [ -f setup.py ]; then pip install -e '.[dev,test]'
elif [ -f pnpm-lock.yaml ]; then pnpm install --frozen-lockfile
elif [ -f yarn.lock ]; then yarn install --frozen-lockfile
elif [ -f package-lock.json ]; then npm ci
elif [ -f package.json ]; then npm install --no-package-lock
fi`;

export const hooks = { sandbox: { onSandboxReady: [{ command: INSTALL, timeoutMs: 600_000 }] } };

const TEST = `if [ -f Cargo.toml ]; then cargo test
elif [ -f go.mod ]; then go test ./...
elif [ -f pyproject.toml ] || [ -f setup.py ] || [ -f requirements.txt ]; then python3 -m pytest
elif grep -qs '"test" *:' package.json; then npm test
else echo "Found no tests to run. Set TEST in stack.mts."; exit 127
fi`;

// Uncommitted files fail the check too, because the branch is what you will merge.
export const CHECK = `(export CI=true; ${TEST} && ! git status --porcelain | grep .) 2>&1`;

/** Stops the workflow, before an agent spends anything, if the tests cannot even start. */
export async function requireTests(sandbox: Sandbox): Promise<void> {
  const { exitCode, stdout } = await sandbox.exec(CHECK);
  if (exitCode === 127) throw new Error(stdout);
}
