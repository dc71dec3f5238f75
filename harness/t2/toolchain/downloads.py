"""Downloads the pinned packages that carry the libraries, and unpacks them into the cache."""

import ast
import re
import shutil
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from t2.base.errors import T2Error
from t2.base.progress import say
from t2.toolchain.cache import cache_folder, digest
from t2.toolchain.catalogue import Package
from t2.toolchain.compilers import run_step

# The sections of pip's configuration, from the lowest priority to the highest.
PIP_SECTIONS = ("global", "download", ":env:")
DEFAULT_INDEX = "https://pypi.org/simple"


def unpacked(name: str, packages: list[Package]) -> Path:
    """Gives one folder with the files of all the packages, and downloads them if need be."""
    folder = cache_folder() / f"packages-{name}-{digest(packages)}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
                for package in packages:
                    say(f"t2: downloading {package.requirement}")
                    archive = (_download_source if package.source else _download_wheel)(package, Path(scratch))
                    shutil.unpack_archive(archive, Path(scratch, "unpacked"), "gztar" if package.source else "zip")
                Path(scratch, "unpacked").replace(folder)
    return folder


def _download_wheel(package: Package, scratch: Path) -> Path:
    (scratch / "pinned.txt").write_text(f"{package.requirement} --hash=sha256:{package.sha256}\n")
    downloads = scratch / package.sha256
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--require-hashes", "-r", "pinned.txt"]
    run_step(f"downloading {package.requirement}", [*command, "--only-binary=:all:", "-d", str(downloads)], scratch)
    (archive,) = downloads.iterdir()
    return archive


def _pip_settings() -> dict[str, str]:
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    return {
        name: ast.literal_eval(value)
        for section in PIP_SECTIONS
        for name, value in re.findall(rf"^{section}\.([\w-]+)=(.*)$", listed, re.M)
    }


def _download_source(package: Package, scratch: Path) -> Path:
    """Downloads a source archive with pip's settings. pip itself would run the package's build to learn its version."""
    from httpx2 import HTTPError  # noqa: PLC0415 - these are slow to load, and are needed once
    from unearth import PackageFinder, UnpackError  # noqa: PLC0415
    from unearth.fetchers import PyPIClient  # noqa: PLC0415

    settings, hashes = _pip_settings(), {"sha256": [package.sha256]}
    is_offline = settings.get("no-index", "").lower() in ("1", "true", "yes", "on")
    indexes = (
        [] if is_offline else [settings.get("index-url", DEFAULT_INDEX), *settings.get("extra-index-url", "").split()]
    )
    links = settings.get("find-links", "").split()
    verify = ssl.create_default_context(cafile=settings["cert"]) if "cert" in settings else True
    with PyPIClient(verify=verify, trusted_hosts=settings.get("trusted-host", "").split(), timeout=60) as session:
        # The library's own client is its fetcher, though its annotations disagree.
        finder = PackageFinder(session, index_urls=indexes, find_links=links, no_binary=[":all:"])  # type: ignore[arg-type]
        try:
            # With no place to look in, the finder would go to the default index.
            if (indexes or links) and (found := finder.find_best_match(package.requirement, hashes=hashes).best):
                return finder.download(found.link, scratch, hashes=hashes)
            cause = "no index or folder that pip uses offers its pinned source"
        except (HTTPError, UnpackError) as error:
            cause = str(error)
    raise T2Error(f"downloading {package.requirement} failed: {cause}")
