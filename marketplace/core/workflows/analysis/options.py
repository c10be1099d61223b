"""Every option and export of Sandcastle's, and what each can reach.

A test compares these tables with the types of the installed release. An option inside a list
is named like one inside an object: `mounts.hostPath`.
"""

from enum import Enum, auto
from typing import Literal

Owner = Literal["call", "exec", "agent", "sandbox", "output"]


class Reach(Enum):
    # These need no report.
    HARMLESS = auto()  # a limit, a label, or a setting that stays in the sandbox or repository
    CALLBACK = auto()  # the workflow's own code, which is read like the rest
    # agents.py, sandboxes.py and sandcastle.py report these.
    AGENT = auto()
    SANDBOX = auto()
    HOOK = auto()
    SUDO = auto()
    MOUNT = auto()
    PRIVILEGE = auto()  # the container's user, groups, devices or network
    # reaches.py reports the rest.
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


# The options of each reach. An option may have several.
OPTIONS: dict[Owner, dict[Reach, str]] = {
    # run, interactive, createSandbox, createWorktree, and the methods of what they give back
    "call": {
        Reach.HARMLESS: """baseBranch branchStrategy.baseBranch branchStrategy.type
            completionSignal completionTimeoutSeconds idleTimeoutSeconds logging.type
            logging.verbose output signal timeouts.commitCollectionMs timeouts.copyToWorktreeMs
            timeouts.gitSetupMs timeouts.mergeToHostMs hooks.host.onSandboxReady.timeoutMs
            hooks.host.onWorktreeReady.timeoutMs hooks.sandbox.onSandboxReady.timeoutMs""",
        Reach.CALLBACK: "logging.onAgentStreamEvent",
        Reach.AGENT: "agent maxIterations name prompt promptArgs promptFile",
        Reach.SANDBOX: "sandbox",
        Reach.HOOK: """hooks.host.onSandboxReady.command hooks.host.onWorktreeReady.command
            hooks.sandbox.onSandboxReady.command""",
        Reach.SUDO: "hooks.sandbox.onSandboxReady.sudo",
        Reach.ENVIRONMENT: "env",
        Reach.PROMPT_ARGUMENTS: "promptArgs",
        Reach.WORKING_FOLDER: "cwd",
        Reach.READ_PATH: "promptFile",
        Reach.COPIED_PATH: "copyToWorktree",
        Reach.LOG_PATH: "logging.path",
        Reach.SESSION_ID: "resumeSession",
        Reach.HOST_SHELL: "branch branchStrategy.branch copyToWorktree cwd",
        Reach.SANDBOX_SHELL: "resumeSession",
    },
    "exec": {
        Reach.HARMLESS: "cwd stdin",
        Reach.CALLBACK: "onLine",
        Reach.SUDO: "sudo",
    },
    "agent": {
        Reach.HARMLESS: "agent approvalsReviewer captureSessions variant",
        Reach.ENVIRONMENT: "env",
        Reach.SESSION_FOLDER: """sessionStorage.hostChatsDir sessionStorage.hostProjectsDir
            sessionStorage.hostSessionsDir""",
        Reach.SANDBOX_SHELL: """effort permissionMode thinking sessionStorage.sandboxChatsDir
            sessionStorage.sandboxExportDir sessionStorage.sandboxProjectsDir
            sessionStorage.sandboxSessionsDir""",
    },
    "sandbox": {
        Reach.HARMLESS: """capDrop cpus maxOutputTailChars name networkPolicy resources.vcpus
            runtime sandboxHomedir source.depth source.password source.revision source.type
            source.username target template timeout timeoutMs""",
        Reach.SANDBOX: "create",  # a hand-made sandbox's code, or settings for Daytona's SDK
        Reach.MOUNT: "mounts.hostPath mounts.readonly mounts.sandboxPath",
        Reach.PRIVILEGE: "containerGid containerUid devices groups network selinuxLabel userns",
        Reach.ENVIRONMENT: "env create.envVars",
        Reach.IMAGE: "imageName create.image create.snapshot source.snapshotId",
        Reach.SERVER: "apiUrl",
        Reach.ACCOUNT: "apiKey projectId teamId token",
        Reach.DOWNLOAD: "source.url",
        Reach.OPEN_PORT: "ports",
    },
    "output": {Reach.HARMLESS: "maxRetries schema tag"},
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
