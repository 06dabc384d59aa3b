"""Copies what the Action needs from the Dockerfile's build stage into a folder, which becomes the whole image."""

import compileall
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from py_compile import PycInvalidationMode

STANDARD_LIBRARY = sysconfig.get_path("stdlib")
LIBRARIES = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
WANTED = [
    "/opt/evalgate",
    STANDARD_LIBRARY,
    "/usr/bin/git",
    "/usr/bin/git-upload-pack",
    "/usr/lib/git-core/git-remote-https",
    "/usr/share/git-core/templates",
    "/usr/bin/busybox",  # git starts some of its own commands through `sh`
    "/bin/busybox",  # brings the link from /bin to /usr/bin
    "/etc/ssl/certs",
    "/usr/lib/ssl/cert.pem",
    "/usr/lib/ssl/certs",
    "/usr/lib/ssl/openssl.cnf",
    "/etc/group",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/debian_version",
    "/etc/passwd",
    "/usr/share/common-licenses",
    # The C library loads these on demand, so `ldd` does not name them.
    "/usr/lib/locale/C.utf8",
    f"{LIBRARIES}/libgcc_s.so.1",
    f"{LIBRARIES}/gconv",  # for `working-tree-encoding` in .gitattributes
]
# Python's GUI, terminal, database, packaging and test modules. The base image has `_tkinter` without its libraries.
UNWANTED = re.compile(
    rf".*/__pycache__|{re.escape(STANDARD_LIBRARY)}/"
    r"(config-.*|curses|ensurepip|idlelib|pydoc_data|site-packages|test|tkinter|turtle.*"
    r"|lib-dynload/(_ctypes_test|_curses|_dbm|_gdbm|_sqlite3|_test|_tkinter|_xxtest|readline|xx).*)"
)


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Image:
    def __init__(self, root):
        self.root = Path(root)
        self.originals = set()

    def place_of(self, path):
        return self.root / Path(path).relative_to("/")

    def add(self, path):
        """A file or a folder, with every link on the way to it."""
        path = Path(path)
        for link in filter(Path.is_symlink, reversed(path.parents)):
            self._copy(link.parent.resolve() / link.name)
        path = path.parent.resolve() / path.name
        if path in self.originals or UNWANTED.fullmatch(str(path)):
            return
        if path.is_symlink():
            self._copy(path)
            self.add(path.parent / path.readlink())
        elif path.is_dir():
            self.originals.add(path)
            for child in path.iterdir():
                self.add(child)
        else:
            self._copy(path)

    def _copy(self, path):
        if path not in self.originals:
            self.originals.add(path)
            self.place_of(path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, self.place_of(path), follow_symlinks=False)

    def add_shared_libraries(self):
        listing = output_of("ldd", *filter(is_binary, self.originals))
        if missing := re.findall(r"(\S+) => not found", listing):
            sys.exit(f"The build stage lacks {', '.join(sorted(set(missing)))}. Install it in the Dockerfile.")
        for library in set(re.findall(r"(/\S+) \(0x", listing)):
            self.add(library)

    def add_package_records(self):
        """The licence of each Debian package that gave a file, and its version where image scanners look for it."""
        records = self.place_of("/var/lib/dpkg/status.d")
        records.mkdir(parents=True)
        files = {str(path) for path in self.originals if path.is_file()}
        for listing in Path("/var/lib/dpkg/info").glob("*.list"):
            if not files.isdisjoint(listing.read_text().splitlines()):
                package = listing.stem.partition(":")[0]
                self.add(f"/usr/share/doc/{package}/copyright")
                (records / package).write_text(output_of("dpkg-query", "--status", package))

    def link_busybox_commands(self):
        for name in set(output_of("busybox", "--list").split()) - {"busybox"}:
            self.place_of(f"/usr/bin/{name}").symlink_to("busybox")

    def compile_python(self):
        """Every job starts from a new container, so what is not compiled here is compiled in every run."""
        mode = PycInvalidationMode.UNCHECKED_HASH
        for folder in (STANDARD_LIBRARY, "/opt/evalgate/lib"):
            if not compileall.compile_dir(self.place_of(folder), ddir=folder, quiet=1, invalidation_mode=mode):
                sys.exit(f"A module in {folder} does not compile.")


def is_binary(path):
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def gather(root):
    image = Image(root)
    for path in WANTED:
        image.add(path)
    image.add_shared_libraries()
    image.add_package_records()
    image.link_busybox_commands()
    image.compile_python()
    image.place_of("/root").mkdir()
    image.place_of("/tmp").mkdir()
    os.chmod(image.place_of("/tmp"), 0o1777)


if __name__ == "__main__":
    gather(sys.argv[1])
