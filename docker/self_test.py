"""Runs in the finished image as the last step of its build, so that a missing file fails the build and not a job."""

import importlib
import pkgutil
import ssl
import subprocess
import sys
import sysconfig
import tempfile
import types
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import quickjs

import evalgate


def import_everything():
    """All of evalgate with its lazy imports, and each compiled module of Python, which needs shared libraries."""
    own = pkgutil.walk_packages(evalgate.__path__, "evalgate.")
    compiled = pkgutil.iter_modules([f"{sysconfig.get_path('stdlib')}/lib-dynload"])
    for module in (*own, *compiled):
        if module.name != "evalgate.__main__":
            imported = importlib.import_module(module.name)
            for value in list(vars(imported).values()):
                if isinstance(value, types.LazyImportType):
                    value.resolve()


def use_python():
    assert ssl.create_default_context().get_ca_certs()
    assert quickjs.Context().eval("/^a+$/u.test('aa')")
    assert sys.getfilesystemencoding() == "utf-8"
    with ProcessPoolExecutor(1) as pool:
        assert pool.submit(abs, -1).result() == 1


def use_git(folder):
    def git(*arguments, text=b""):
        command = ["git", "-c", "user.name=evalgate", "-c", "user.email=evalgate@example.invalid", *arguments]
        return subprocess.run(command, cwd=folder, input=text, check=True, stdout=subprocess.PIPE).stdout

    git("init", "--quiet", "--initial-branch=main")
    git("apply", text=b"--- /dev/null\n+++ b/file\n@@ -0,0 +1 @@\n+text\n")
    Path(folder, ".gitattributes").write_text("wide working-tree-encoding=UTF-16\n")
    Path(folder, "wide").write_text("text\n", encoding="utf-16")
    git("add", "--all")
    git("commit", "--quiet", "--message=Start")
    git("merge-tree", "--write-tree", "main", "main")
    git("clone", "--quiet", Path(folder).as_uri(), "clone")
    assert git("-C", "clone", "show", "main:wide") == Path(folder, "clone/file").read_bytes() == b"text\n"
    assert b"fetch" in git("remote-https", "origin", "https://example.invalid", text=b"capabilities\n\n")  # no request


if __name__ == "__main__":
    import_everything()
    use_python()
    with tempfile.TemporaryDirectory() as scratch:
        use_git(scratch)
