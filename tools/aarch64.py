"""Cross-compiles the code that needs no server for 64-bit ARM, and runs its unit tests under qemu.

Debian's arm64 libraries are unpacked in the build directory, so the machine gains no architecture.
"""

import shutil
import subprocess

from tools import builds, suite
from tools.builds import BUILDS, Build
from tools.jobs import Job

TRIPLET = "aarch64-linux-gnu"
SYSROOT = BUILDS / "aarch64-sysroot"
CROSS_FILE = SYSROOT / "meson.ini"
LIBRARIES = (
    "libgtest-dev",
    "libicu-dev",
    "libicu72",
    "libxsimd-dev",
    "libzstd-dev",
    "libzstd1",
)


def _unpack_libraries() -> None:
    print("Fetching Debian's arm64 libraries", flush=True)
    state = SYSROOT / "apt"
    (state / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::Cache": state,
        "Dir::State": state,
        "Dir::State::status": "/dev/null",
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    for action in (["update"], ["download", *LIBRARIES]):
        subprocess.run(apt + action, cwd=state, check=True)
    for package in state.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, SYSROOT], check=True)
    shutil.rmtree(state)


def _write_cross_file() -> None:
    libraries = f"{SYSROOT}/usr/lib/{TRIPLET}"
    CROSS_FILE.write_text(f"""\
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'armv8-a'
endian = 'little'

[binaries]
cpp = {builds.compiler(f"{TRIPLET}-g++").split()}
ar = '{TRIPLET}-ar'
strip = '{TRIPLET}-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '/usr/{TRIPLET}', '-E', 'LD_LIBRARY_PATH={libraries}']

[properties]
sys_root = '{SYSROOT}'
pkg_config_libdir = '{libraries}/pkgconfig'

[built-in options]
cpp_args = ['-isystem', '{SYSROOT}/usr/include']
cpp_link_args = ['-L{libraries}', '-Wl,-rpath-link={libraries}']
""")


def cross_build() -> Build:
    if not CROSS_FILE.exists():
        _unpack_libraries()
        _write_cross_file()
    options = (f"--cross-file={CROSS_FILE}", "-Dwerror=true", "-Dunit_tests=true")
    build = builds.debian("aarch64", *options)
    build.configure()
    return build


def all_jobs() -> list[Job]:
    build = cross_build()
    compiled = Job("build, aarch64", build.ninja("--quiet", "meson-test-prereq"))
    return [compiled, suite.unit_tests("aarch64 under qemu", build, compiled)]
