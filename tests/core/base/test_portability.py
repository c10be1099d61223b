"""The CLI on a system that, like Windows, has no symbolic links, fork, fcntl or POSIX signals."""

from django.core.management import call_command

from marketplace.resources import EXAMPLES

WITHOUT_POSIX = """
import os, signal, sys

def refuse(*arguments, **options):
    raise OSError(22, "A required privilege is not held by the client")

os.symlink = os.link = refuse
for name in "fork killpg setsid fchmod chown mkfifo O_NOFOLLOW O_DIRECTORY".split():
    delattr(os, name)
for name in "SIGALRM SIGHUP SIGPIPE SIGUSR1 SIGCHLD alarm setitimer pthread_sigmask".split():
    delattr(signal, name)
os.supports_dir_fd.clear()
os.supports_fd.clear()
for name in "fcntl termios pwd grp".split():
    sys.modules[name] = None
"""


def test_packages_are_checked_installed_and_removed(cli, live_server, tmp_path, tmp_path_factory):
    examples = [EXAMPLES / "workflows/review-loop", *sorted(EXAMPLES.glob("decks/*/"))]
    call_command("import_packages", *examples, author="examples")
    patches = tmp_path_factory.mktemp("patches")
    (patches / "sitecustomize.py").write_text(WITHOUT_POSIX)
    env = {"PYTHONPATH": str(patches), "SANDMARKET_REGISTRY": live_server.url}

    def run(*arguments):
        result = cli(*arguments, env=env)
        assert result.returncode == 0, result.stderr
        assert "Error in sitecustomize" not in result.stderr

    run("validate", EXAMPLES / "workflows/review-loop")
    run("add", "examples/review-loop", "--yes")
    assert list(tmp_path.glob(".sandcastle/**/*.*ts"))
    run("remove", "examples/review-loop", "--yes")
    assert not list(tmp_path.glob(".sandcastle/**/*.*ts"))

    run("deck", "init", "@me/app")
    run("deck", "add", "@examples/portcheck")
    run("deck", "install")
    assert (tmp_path / "bin/portcheck").is_file()
