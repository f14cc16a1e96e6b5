"""Builds a small library for a test's server to load."""

import os
import shutil
import subprocess
from contextlib import contextmanager


@contextmanager
def c_library(installation, name, source):
    library = installation.pkglibdir / f"{name}.so"
    headers = installation.pg_config("includedir-server")
    programs = f"{installation.pg_config('bindir')}:{os.environ['PATH']}"
    compiler = shutil.which("cc", path=programs)  # conda-forge's headers need its own
    command = [compiler, "-shared", "-fPIC", f"-I{headers}", "-xc", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    library.chmod(0o755)
    yield name
    library.unlink()
