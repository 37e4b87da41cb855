import shutil

import pytest
from release.installing import run
from support.rig import BIN, ROOT


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    """Built in the checkout, with all that lies about there."""
    directory = tmp_path_factory.mktemp("tarball")
    run(BIN / "ansible-galaxy", "collection", "build", "--output-path", directory, ROOT)
    (path,) = directory.iterdir()
    return path


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as one commit, in the place where `ansible-test` wants a collection."""
    directory = tmp_path_factory.mktemp("repository") / "ansible_collections/spindle/virt"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if name and (ROOT / name).exists():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name, follow_symlinks=False)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (("init",), ("add", "."), (*author, "commit", "-m", "Everything")):
        run("git", *command, cwd=directory)
    return directory
