"""clresolve's start-up hook: applies the launch environment when an OpenCL user is first imported.

Every start of Python runs this file, so it is short and imports next to nothing. The work is in launch.py.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# clresolve sets these at the end of the file. Paths are absolute or relative to site-packages,
# but HOME, the site-packages that this file was written to, is absolute or relative to the prefix.
# The wheel's copy has only MODULES, and OFF, the variables that switch programs' OpenCL off.
MODULES: "tuple[str, ...]" = ()
OFF: "dict[str, str]" = {}
PREFIX, PROGRAM, HOME, TAG = b"", b"", b"", ""

SITE = os.path.dirname(os.path.dirname(__file__))
# The script's own folder is not on the path yet.
STANDARD_PATH = [folder for folder in sys.path if folder.startswith((sys.base_prefix, sys.base_exec_prefix))]


class Watcher:
    """An import finder. All copies of the hook share one, whatever their release, so its attributes must not change."""

    is_clresolve_watcher = True

    def __init__(self) -> None:
        self.prefix = self.program = ""
        self.modules: set[str] = set()
        self.plugin_modules: set[str] = set()

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name not in self.modules or target is not None:  # A module that is reloaded has had its launch.
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                loader: Any = spec.loader
                if hasattr(loader, "create_module"):
                    loader = Loader(loader, self)
                spec.loader = loader
                return spec
        return None


class Loader:
    """Wraps a module's loader, to apply the launch environment just before the module is created.

    The finder cannot do that: it also runs for a mere `find_spec`, and holds the global import lock.
    """

    def __init__(self, loader: "Any", watcher: Watcher) -> None:
        self._loader, self._watcher = loader, watcher

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def create_module(self, spec: "Any") -> "ModuleType | None":
        if spec.loader is self:
            spec.loader = self._loader
        try:
            from .launch import before_import

            before_import(self._watcher, spec.name)
        except Exception:
            pass
        module: ModuleType | None = self._loader.create_module(spec)
        return module

    def exec_module(self, module: "Any") -> None:
        """Only a wrapper around this one, such as importlib's LazyLoader, gets here."""
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)


def watcher() -> Watcher:
    """Return the process's watcher, installing one if there is none."""
    finders: list[Any] = sys.meta_path
    found: Watcher
    for found in finders:
        if getattr(found, "is_clresolve_watcher", False):
            return found
    found = Watcher()
    finders.insert(0, found)
    return found


def start() -> None:
    """Called from the .pth or the .start file, perhaps more than once."""
    try:
        if not PREFIX:
            watcher().modules.update(MODULES)
        elif not os.environ.get("CLRESOLVE_NO_PLUGINS"):
            follow(os.path.normpath(os.path.join(SITE, os.fsdecode(PREFIX))))
    except Exception:
        pass


def follow(prefix: str) -> None:
    """Make the prefix's installed plugins importable. The first prefix to get here also decides the launch environment."""
    import site

    state, mark = os.path.join(prefix, "clresolve-state"), f"python {TAG} "
    os.stat(os.path.join(state, f"hook-{TAG}.json"))  # Raises if the prefix no longer names this application.
    home = os.path.normpath(os.path.join(prefix, os.fsdecode(HOME)))
    if home != SITE and os.path.exists(os.path.join(home, __name__)) and not os.path.samefile(home, SITE):
        return  # This environment is a copy, and the prefix belongs to the original.
    for _ in range(3):  # Retry if another process deletes the generation before it is held.
        with open(os.path.join(state, "current"), "rb") as pointer:
            lines = pointer.read().decode().split("\n")
        if hold(state, lines[1].split()[1]):
            break
    shared = watcher()
    if not shared.prefix:
        shared.prefix, shared.program = prefix, os.path.join(SITE, os.fsdecode(PROGRAM))
    for folder in (os.path.join(prefix, line[len(mark) :].rstrip("\r")) for line in lines if line.startswith(mark)):
        if os.path.isdir(folder):
            site.addsitedir(folder)
            shared.plugin_modules.update(entry.partition(".")[0] for entry in os.listdir(folder))
    shared.modules.update(MODULES, shared.plugin_modules)


def standard(name: str) -> "Any":
    """Return a compiled module of the standard library, wherever a namesake may lie."""
    if name in sys.modules or name in sys.builtin_module_names:
        return __import__(name)
    spec = sys.modules["_frozen_importlib_external"].PathFinder.find_spec(name, STANDARD_PATH)
    return sys.modules["_frozen_importlib"]._load(spec) if spec else __import__(name)


def hold(state: str, generation: str) -> bool:
    """Keep `clresolve gc` from deleting a set of plugins while this process lives. Report whether the set is still there."""
    try:
        lease = os.open(os.path.join(state, "lease-" + generation), os.O_RDONLY)
        if sys.platform != "win32":  # There, having the file open is enough.
            fcntl = standard("fcntl")
            fcntl.flock(lease, fcntl.LOCK_SH)
            mmap = standard("mmap")
            # A mapping keeps the lock when a daemon closes its descriptors. Python must never free it, as that closes
            # a descriptor which may be another file's by then. The collector does not see a cycle through a code object.
            kept: list[Any] = [mmap.mmap(lease, 1, access=mmap.ACCESS_READ)]
            kept.append(hold.__code__.replace(co_consts=(kept,)))
    except (OSError, ImportError, ValueError):
        pass
    return os.path.exists(os.path.join(state, f"generation-{generation}.json"))
