// What depends on your project's language. For another one, replace these commands and add
// its tools to the Containerfile. Node comes last, since Sandcastle itself needs a package.json.

const INSTALL = `if [ -f Cargo.toml ]; then cargo fetch
elif [ -f go.mod ]; then go mod download
elif [ -f uv.lock ]; then uv sync --frozen --inexact --all-extras
elif [ -f requirements.txt ]; then pip install $(printf ' -r %s' requirements*.txt)
elif [ -f pyproject.toml ] || [ -f setup.py ]; then pip install -e '.[dev,test]'
elif [ -f pnpm-lock.yaml ]; then pnpm install --frozen-lockfile --ignore-scripts
elif [ -f yarn.lock ]; then YARN_ENABLE_SCRIPTS=false YARN_IGNORE_SCRIPTS=true yarn install --frozen-lockfile
elif [ -f package-lock.json ]; then npm ci --ignore-scripts
elif [ -f package.json ]; then npm install --no-package-lock --ignore-scripts
fi`;

export const hooks = { sandbox: { onSandboxReady: [{ command: INSTALL, timeoutMs: 600_000 }] } };

export const ADVISORIES = `(if [ -f Cargo.toml ]; then cargo install --quiet --locked cargo-audit && cargo audit
elif [ -f go.mod ]; then go run golang.org/x/vuln/cmd/govulncheck@latest ./...
elif [ -f pyproject.toml ] || [ -f setup.py ] || [ -f requirements.txt ]; then uvx pip-audit --path "$VIRTUAL_ENV"/lib/*/site-packages
elif [ -f pnpm-lock.yaml ]; then pnpm audit --prod
elif [ -f yarn.lock ]; then yarn npm audit --recursive || yarn audit
else npm audit --omit=dev
fi) 2>&1`;
