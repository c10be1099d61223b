import os
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.limits import MIB
from marketplace.core.base.processes import (
    Child,
    ChildError,
    OutOfMemory,
    Pool,
    PoolBusy,
    TimedOut,
)
from marketplace.core.check import check_upload


@pytest.fixture
def child():
    with Child(200 * MIB) as child:
        yield child


def test_a_child_is_reused_whatever_it_prints_or_raises(child):
    pid = child.call(os.getpid, seconds=30)
    assert child.call(os.write, 1, b"noise", seconds=30) == 5
    with pytest.raises(ValueError, match="invalid literal"):
        child.call(int, "x", seconds=30)
    assert child.call(os.getpid, seconds=30) == pid != os.getpid()
    child.stop()
    assert not psutil.pid_exists(pid)


def test_a_refused_package_keeps_its_findings(child):
    files = {"README.md": File(b"")}
    with pytest.raises(InvalidPackage) as here:
        check_upload(files)
    with pytest.raises(InvalidPackage) as there:
        child.call(check_upload, files, seconds=30)
    assert (there.value.findings, str(there.value)) == (here.value.findings, str(here.value))


@pytest.mark.parametrize(
    ("call", "seconds", "error"),
    [
        ((re.match, "(a+)+b", "a" * 60), 0.1, TimedOut),
        ((bytearray, 300 * MIB), 30, OutOfMemory),
        ((sys.exit, 3), 30, ChildError),
    ],
)
def test_an_overrun_ends_the_child_and_the_next_call_works(child, call, seconds, error):
    pid = child.call(os.getpid, seconds=30)
    with pytest.raises(ChildError) as raised:
        child.call(*call, seconds=seconds)
    assert raised.type is error
    assert not psutil.pid_exists(pid)
    assert child.call(abs, -1, seconds=30) == 1


def test_memory_is_capped_where_the_system_has_no_limit(child, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import psutil, subprocess, sys\nsys.platform = 'other'\nsys.modules['resource'] = None"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(OutOfMemory):
        child.call(exec, "import time; held = b'x' * (220 << 20); time.sleep(30)", {}, seconds=20)


def test_nothing_is_imported_from_the_working_folder(child, tmp_path, monkeypatch):
    for name in ("pickle", "marketplace", "planted"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModuleNotFoundError):
        child.call(__import__, "planted", seconds=30)


def test_a_pool_has_no_more_children_than_its_size():
    pool = Pool(2, 200 * MIB)
    with ThreadPoolExecutor(6) as threads:
        pids = set(threads.map(lambda _: pool.call(os.getpid, seconds=30), range(30)))
    assert 1 <= len(pids) <= 2


def test_a_full_pool_refuses_a_caller_who_will_not_wait(tmp_path):
    pool, flag = Pool(1, 200 * MIB), tmp_path / "busy"
    hold = "flag.touch()\nwhile flag.exists(): sleep(0.01)"
    arguments = exec, hold, {"flag": flag, "sleep": time.sleep}
    thread = threading.Thread(target=pool.call, args=arguments, kwargs={"seconds": 30})
    thread.start()
    while thread.is_alive() and not flag.exists():
        time.sleep(0.01)
    with pytest.raises(PoolBusy):
        pool.call(os.getpid, seconds=30, wait=0)
    flag.unlink()
    thread.join()
    assert not pool.call(Path.exists, flag, seconds=30, wait=0)
