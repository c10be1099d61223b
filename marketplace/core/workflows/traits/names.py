"""The values that traits take, each with the name that people see."""

STACKS = {
    "node": "Node.js",
    "python": "Python",
    "rust": "Rust",
    "go": "Go",
    "dotnet": ".NET",
    "jvm": "JVM",
    "php": "PHP",
    "ruby": "Ruby",
    "swift": "Swift",
}
TASK_SOURCES = {
    "github-issues": "GitHub issues",
    "gitlab-issues": "GitLab issues",
    "gitea-issues": "Gitea issues",
    "linear": "Linear",
    "jira": "Jira",
    "beads": "Beads",
    "files": "Files",
}
# Lockfiles record these labels, so a reworded one looks like a new effect.
EFFECTS = {
    "pushes": "Pushes commits",
    "opens-pull-requests": "Opens pull requests",
    "merges-pull-requests": "Merges pull requests",
    "closes-issues": "Closes issues",
}
# Each with its stack.
PACKAGE_MANAGERS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "node"),
    **dict.fromkeys(("uv", "poetry", "pip"), "python"),
    "cargo": "rust",
    "go": "go",
    "nuget": "dotnet",
    **dict.fromkeys(("maven", "gradle"), "jvm"),
    "composer": "php",
    "bundler": "ruby",
    "swiftpm": "swift",
}
