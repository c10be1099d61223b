// What depends on your project's language. For another one, replace these commands and add
// its tools to the Dockerfile. Node comes last, since Sandcastle itself needs a package.json.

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

// With no argument this runs the whole suite, and with one only the tests that it names.
export const TEST = `(export CI=true
if [ -f Cargo.toml ]; then timeout 900 cargo test "$@"
elif [ -f go.mod ]; then timeout 900 go test -count=1 "\${1:-./...}"
elif [ -f pyproject.toml ] || [ -f setup.py ] || [ -f requirements.txt ]; then timeout 900 python3 -m pytest "$@"
elif grep -qs '"test" *:' package.json; then timeout 900 npm test -- "$@"
else echo "Found no tests to run. Set TEST in stack.mts."; exit 127
fi) 2>&1`;
