"""Every option and export of Sandcastle's, with the effect that each can have.

A test compares these tables with the types of the installed release. An option inside a list
is named like one inside an object: `mounts.hostPath`.
"""

from enum import Enum, auto
from typing import Literal

Owner = Literal["call", "exec", "agent", "sandbox", "output"]


class Effect(Enum):
    # These need no report.
    HARMLESS = auto()  # a limit, a label, or a setting that stays in the sandbox or repository
    CALLBACK = auto()  # the workflow's own code, which is read like the rest
    # agents.py, sandboxes.py and api.py report these.
    AGENT = auto()
    SANDBOX = auto()
    HOOK = auto()
    SUDO = auto()
    MOUNT = auto()
    PRIVILEGE = auto()  # the container's user, groups, devices or network
    # effects.py reports the rest.
    ENVIRONMENT = auto()
    PROMPT_ARGUMENTS = auto()
    IMAGE = auto()
    WORKING_FOLDER = auto()
    READ_PATH = auto()
    COPIED_PATH = auto()
    LOG_PATH = auto()
    SESSION_FOLDER = auto()
    SESSION_ID = auto()  # part of a file's name on the host
    HOST_SHELL = auto()  # up to 0.12, put between double quotes in a command on the host
    SANDBOX_SHELL = auto()  # put in a command in the sandbox, unescaped
    SERVER = auto()  # where the repository is uploaded
    ACCOUNT = auto()  # whose account it is uploaded to
    DOWNLOAD = auto()
    OPEN_PORT = auto()


# The options that have each effect. An option may have several.
OPTIONS: dict[Owner, dict[Effect, str]] = {
    # run, interactive, createSandbox, createWorktree, and the methods of what they give back
    "call": {
        Effect.HARMLESS: """baseBranch branchStrategy.baseBranch branchStrategy.type
            completionSignal completionTimeoutSeconds idleTimeoutSeconds logging.type
            logging.verbose output signal timeouts.commitCollectionMs timeouts.copyToWorktreeMs
            timeouts.gitSetupMs timeouts.mergeToHostMs hooks.host.onSandboxReady.timeoutMs
            hooks.host.onWorktreeReady.timeoutMs hooks.sandbox.onSandboxReady.timeoutMs""",
        Effect.CALLBACK: "logging.onAgentStreamEvent",
        Effect.AGENT: "agent maxIterations name prompt promptArgs promptFile",
        Effect.SANDBOX: "sandbox",
        Effect.HOOK: """hooks.host.onSandboxReady.command hooks.host.onWorktreeReady.command
            hooks.sandbox.onSandboxReady.command""",
        Effect.SUDO: "hooks.sandbox.onSandboxReady.sudo",
        Effect.ENVIRONMENT: "env",
        Effect.PROMPT_ARGUMENTS: "promptArgs",
        Effect.WORKING_FOLDER: "cwd",
        Effect.READ_PATH: "promptFile",
        Effect.COPIED_PATH: "copyToWorktree",
        Effect.LOG_PATH: "logging.path",
        Effect.SESSION_ID: "resumeSession",
        Effect.HOST_SHELL: "branch branchStrategy.branch copyToWorktree cwd",
        Effect.SANDBOX_SHELL: "resumeSession",
    },
    "exec": {
        Effect.HARMLESS: "cwd stdin",
        Effect.CALLBACK: "onLine",
        Effect.SUDO: "sudo",
    },
    "agent": {
        Effect.HARMLESS: "agent approvalsReviewer captureSessions variant",
        Effect.ENVIRONMENT: "env",
        Effect.SESSION_FOLDER: """sessionStorage.hostChatsDir sessionStorage.hostProjectsDir
            sessionStorage.hostSessionsDir""",
        Effect.SANDBOX_SHELL: """effort permissionMode thinking sessionStorage.sandboxChatsDir
            sessionStorage.sandboxExportDir sessionStorage.sandboxProjectsDir
            sessionStorage.sandboxSessionsDir""",
    },
    "sandbox": {
        Effect.HARMLESS: """capDrop cpus maxOutputTailChars name networkPolicy resources.vcpus
            runtime sandboxHomedir source.depth source.password source.revision source.type
            source.username target template timeout timeoutMs""",
        Effect.SANDBOX: "create",  # a custom sandbox's code, or settings for Daytona's SDK
        Effect.MOUNT: "mounts.hostPath mounts.readonly mounts.sandboxPath",
        Effect.PRIVILEGE: "containerGid containerUid devices groups network selinuxLabel userns",
        Effect.ENVIRONMENT: "env create.envVars",
        Effect.IMAGE: "imageName create.image create.snapshot source.snapshotId",
        Effect.SERVER: "apiUrl",
        Effect.ACCOUNT: "apiKey projectId teamId token",
        Effect.DOWNLOAD: "source.url",
        Effect.OPEN_PORT: "ports",
    },
    "output": {Effect.HARMLESS: "maxRetries schema tag"},
}

STARTERS = ("run", "interactive", "createSandbox", "createWorktree")
# The methods of what those give back. `close` takes no options, and only cleans up.
METHODS = {
    "sandbox": ("run", "interactive", "exec"),
    "worktree": ("run", "interactive", "createSandbox"),
    "result": ("resume", "fork"),
    "provider": ("create",),
}
# Exports, and methods of an agent's `sessionStorage`, that touch saved sessions on the host.
SESSION_ACCESS = (
    *("findClaudeSessionOnHost", "findCodexSessionOnHost", "captureToHost", "existsOnHost"),
    *("findByIdOnHost", "readHostSession", "resumeIntoSandbox"),
)
# These give the path of a saved session on the host.
SESSION_PATHS = ("claudeHostSessionPath", "hostSessionFilePath")
# Errors, and functions from text to text. Agents and sandboxes are listed in their own modules.
HARMLESS_EXPORTS = (
    *("CwdError", "NativeInteractiveNotSupportedError", "NativeSandboxUnavailableError"),
    *("StructuredOutputError", "SyncOutPathError", "claudeSandboxSessionPath"),
    *("defaultImageName", "encodeProjectPath", "transferClaudeSession", "transferCodexSession"),
)
