"""Each verb, by who uses it. Its module, `cli/VERB.py`, is imported only when it runs."""

VERBS = {
    "Installing": [
        "search",
        "add",
        "doctor",
        "run",
        "install",
        "list",
        "update",
        "remove",
        "check",
    ],
    "Publishing": ["inspect", "init", "validate", "preview", "publish", "yank"],
    "Your account": ["login", "logout", "whoami"],
    "Decks": ["deck"],
    "Hosting": ["serve", "worker", "manage"],
}
# These run the site, which "Get the CLI" leaves out.
SITE_VERBS = {"preview", *VERBS["Hosting"]}
