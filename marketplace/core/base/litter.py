"""What editors and operating systems leave beside people's files. No package holds any of it."""

import re

_NAMES = (
    # macOS
    r"\.DS_Store|\._.*|__MACOSX|\.AppleDouble|\.LSOverride|\.localized|Icon\r",
    r"\.Spotlight-V100|\.fseventsd|\.Trashes|\.TemporaryItems",
    # Windows, and what WSL makes of a download's mark
    r"(eh)?thumbs\.db|desktop\.ini|\$RECYCLE\.BIN|.+[:\uf03a]Zone\.Identifier",
    # Linux desktops and network file systems
    r"\.directory|\.Trash-\d+|\.nfs[0-9a-f]{8,}|\.fuse_hidden\w+|\.goutputstream-\w+",
    # Vim, Emacs, Kate and office programs: backups, swap files and locks
    r".+~|(\..*)?\.sw[a-p]|.+\.sw[op]|\.netrwhist|#.+#|\.#.+|.+\.kate-swp|\.~lock\..+#|~\$.+",
    # What Vim writes for a moment to test a folder, and what browsers and Syncthing are writing
    r"4913|\..+\.swp?x|.+\.crswap|[.~]syncthing[.~].+\.tmp",
    # Copies made by nano, `sed -i`, `patch` and git's merge tools
    r".+\.(save|bak|orig|rej)",
    # JetBrains, and Python's compiled files
    r"\.idea|.+___jb_(tmp|old|bak)___|__pycache__",
)
_LITTER = re.compile("|".join(_NAMES), re.I | re.S)


def is_litter(path: str) -> bool:
    """Whether a file or folder is litter, or lies in some."""
    return any(map(_LITTER.fullmatch, path.split("/")))
