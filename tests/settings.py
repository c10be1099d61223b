"""The real settings, on scratch storage."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import jinja2

from tests.services.environment import keep_scratch_in_memory, use_scratch_settings

keep_scratch_in_memory()
_scratch = Path(tempfile.mkdtemp(prefix="sandmarket-tests-"))
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
use_scratch_settings(_scratch, os.environ.get("TEST_DATABASE_URL"))

from marketplace.settings import *  # noqa: E402, F403
from marketplace.settings import TEMPLATES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


class Undefined(jinja2.StrictUndefined):
    """A template may ask `{% if name %}`. Any other use of what it was not given fails."""

    def __bool__(self):
        return False


TEMPLATES[0]["OPTIONS"]["undefined"] = Undefined
