"""Find each server's programs, installing them first where they are missing."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wakeline-tests"
POM = Path(__file__).with_name("pom.xml")
UNSUPPORTED_PYTHONS = ("3.10", "3.13")


class InstallError(RuntimeError):
    """A server is missing and could not be installed."""


def everything() -> None:
    for find in (postgres_bin, mysqld, mariadbd, ip, java, kafka_jars, connect_plugins, kcat, docker_compose, weed):
        find()
    chromium()
    for name in ("zsh", "fish"):
        shell(name)
    for version in UNSUPPORTED_PYTHONS:
        python(version)


def postgres_bin() -> Path:
    versions = Path("/usr/lib/postgresql")
    if not any(versions.glob("*/bin/initdb")):
        _apt("postgresql")
    return max(versions.glob("*/bin/initdb"), key=lambda path: float(path.parts[-3])).parent


def mysqld() -> Path:
    return _conda("mysql-server=8.4") / "bin/mysqld"


def mariadbd() -> Path:
    server = Path("/usr/sbin/mariadbd")
    if not server.exists():
        _apt("mariadb-server-core")
    if not shutil.which("my_print_defaults"):  # mariadb-install-db runs it
        _apt("mariadb-client-core")
    return server


def docker_compose() -> Path:
    return _conda("docker-compose") / "bin/docker-compose"


def weed() -> Path:
    return _conda("seaweedfs") / "bin/weed"


def python(version: str) -> Path:
    return _conda(f"python={version}") / "bin/python"


def ip() -> str | None:
    """None if it cannot be had. The tests that need it are then skipped."""
    path = f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin"
    if not shutil.which("ip", path=path):
        with suppress(InstallError):
            _apt("iproute2")
    return shutil.which("ip", path=path)


def chromium() -> str:
    """With a font that has Hangul."""
    if not shutil.which("chromium"):
        _apt("chromium")
    if not any(Path("/usr/share/fonts").glob("**/NotoSansCJK*")):
        _apt("fonts-noto-cjk")
    return str(shutil.which("chromium"))


def shell(name: str) -> str:
    if not shutil.which(name):
        _apt(name)
    return name


def kcat() -> str:
    if not shutil.which("kcat"):
        _apt("kcat")
    return "kcat"


def java() -> str:
    if not shutil.which("java"):
        _apt("default-jre-headless")
    return "java"


def kafka_jars() -> Path:
    return _maven("kafka", ".")


def connect_plugins() -> Path:
    # Connect supplies Kafka's classes and the logger to its plugins.
    return _maven("debezium", "debezium", "-DexcludeGroupIds=org.apache.kafka,org.slf4j")


def _maven(profile: str, subfolder: str, *options: str) -> Path:
    def fill(folder: Path) -> None:
        if not shutil.which("mvn"):
            _apt("maven")
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", f"-DoutputDirectory={folder / subfolder}"]
        _run("mvn", "--batch-mode", "--quiet", "--file", str(POM), f"-P{profile}", *goal, *options)

    return cached(f"{profile}-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}", fill)


def _conda(package: str) -> Path:
    def fill(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise InstallError(
                f"The tests install {package} from conda-forge with micromamba, which is not on PATH. "
                "Install micromamba, then run `python -m tests.servers` again."
            )
        _run("micromamba", "create", "--yes", "--quiet", "--prefix", str(folder), "--channel", "conda-forge", package)

    return cached(package.replace("=", "-"), fill)


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Fill a folder once. A conda prefix cannot be moved, so a marker, not a rename, says that it is whole."""
    folder = CACHE / name
    marker = folder / ".complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not marker.exists():
            print(f"Installing {name} in {CACHE}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            marker.touch()
    return folder


def _apt(package: str) -> None:
    if not shutil.which("apt-get") or os.geteuid() != 0:
        raise InstallError(f"The tests need Debian's {package}. Run `sudo apt-get install {package}`, then try again.")
    print(f"Installing {package}", file=sys.stderr)
    _run("dpkg", "--configure", "--pending")  # apt refuses to work after an interrupted run
    _run("apt-get", "update")
    _run("apt-get", "install", "--yes", "--no-install-recommends", package)


def _run(*command: str) -> None:
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise InstallError(f"`{' '.join(command)}` failed:\n{done.stdout[-3000:]}")
