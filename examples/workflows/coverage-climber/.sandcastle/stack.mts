// What depends on your project's language. For another one, replace these commands and add
// its tools to the Containerfile. Node comes last, since Sandcastle itself needs a package.json.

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
