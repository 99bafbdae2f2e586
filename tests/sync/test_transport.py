import shutil
import subprocess

import pytest

from tests.support import git_server
from tests.support.platforms import needs_git, posix_only
from tests.support.syncing import sessions, work


@needs_git
def test_git_daemon(by_path):
    with git_server.daemon(by_path.root) as url:
        by_path.url = f"{url}/remote.git"
        session = work(first := by_path.join("a"), "hello")
        first.run("sync")
        assert sessions(by_path.join("b")) == {session.id}


@posix_only
def test_ssh_goes_through_the_users_own_ssh_command(by_path):
    ssh = by_path.root / "own-ssh"
    ssh.write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    first = by_path.machine("a")
    session = work(first, "hello")
    (by_path.root / "ssh").symlink_to(shutil.which("false"))  # so that no real ssh can start
    variables = {"GIT_SSH_COMMAND": str(ssh), "PATH": f"{by_path.root}:{first.env['PATH']}"}
    first.run("sync", f"server.invalid:{by_path.bare}", env=variables)
    by_path.key = first.home / "sync.key"
    assert sessions(by_path.join("b")) == {session.id}


def test_an_empty_folder_without_any_git_program(by_path):
    first, second = by_path.machine("a"), by_path.machine("b")
    session = work(first, "hello")
    (folder := by_path.root / "drive").mkdir()
    (folder / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    first.run("sync", folder, env={"PATH": ""})
    second.run("sync", folder, "--key", first.home / "sync.key", env={"PATH": ""})
    assert sessions(second) == {session.id}
    for machine, arguments in ((first, ["forget", session.id, "--yes"]), (first, ["sync"])):
        machine.run(*arguments, env={"PATH": ""})
    second.run("sync", env={"PATH": ""})
    assert sessions(second) == set()
    subprocess.run(["git", "-C", folder, "fsck", "--strict"], check=True, capture_output=True)
    assert "git init --bare" in by_path.machine("c").error("sync", by_path.root / "absent")


def configure(machine, text):
    with (machine.root / "home" / ".gitconfig").open("a") as file:
        file.write(text + "\n")


def without_ssh(network, machine):
    """A PATH on which no real ssh can start."""
    (network.root / "ssh").symlink_to(shutil.which("false"))
    return {"PATH": f"{network.root}:{machine.env['PATH']}"}


def has_arrived(network):
    return bool(network.git("ls-tree", "ccarchive", "parcels"))


def test_a_network_remote_without_git_says_so(by_http):
    error = by_http.machine("a").error("sync", by_http.url, env={"PATH": ""})
    assert "needs the program git" in error


@pytest.mark.parametrize("how", ["http_proxy", "http.proxy"])
def test_a_proxy_for_http(by_http, how):
    first = by_http.machine("a")
    work(first, "hello")
    with git_server.proxy(by_http.server) as proxy:
        variables = {"http_proxy": f"http://{proxy.address}"}
        if how == "http.proxy":
            variables = {}
            configure(first, f"[http]\nproxy = {proxy.address}")
        first.run("sync", by_http.url, env=variables)
    assert proxy.connections and has_arrived(by_http)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.parametrize(("variable", "is_used"), [("HTTPS_PROXY", True), ("http_proxy", False)])
def test_https_with_an_own_certificate_and_a_proxy(by_path, variable, is_used):
    first, certificate = by_path.machine("a"), by_path.root / "server.pem"
    work(first, "hello")
    with git_server.http(by_path.root, certificate) as server, git_server.proxy(server) as proxy:
        url = f"{server.url}/remote.git"
        assert "certificate" in first.error("sync", url)
        variables = {variable: f"http://{proxy.address}", "GIT_SSL_CAINFO": str(certificate)}
        first.run("sync", url, env=variables)
    assert bool(proxy.connections) == is_used and has_arrived(by_path)


def test_one_hosts_password_is_not_sent_to_the_host_that_stands_in_for_it(by_http):
    first = by_http.machine("a")
    with git_server.http(by_http.root) as other:
        answers = f"echo username={git_server.USER}; echo password={git_server.PASSWORD}"
        (first.root / "home" / ".gitconfig").write_text(
            f'[credential "{by_http.server.url}"]\nhelper = "!f() {{ {answers}; }}; f"\n'
            f'[url "{other.url}/"]\ninsteadOf = {by_http.server.url}/\n'
        )
        first.error("sync", by_http.url, env={"GIT_TERMINAL_PROMPT": "0"})
    assert set(other.authorizations) == {None}


@posix_only
def test_an_ssh_address_that_is_rewritten_to_http(by_http):
    first = by_http.machine("a")
    work(first, "hello")
    configure(first, f'[url "{by_http.server.url}/"]\ninsteadOf = git@server.invalid:')
    first.run("sync", "git@server.invalid:remote.git", env=without_ssh(by_http, first))
    assert has_arrived(by_http)


@posix_only
def test_variables_in_the_configured_ssh_command(by_path):
    first = by_path.machine("a")
    work(first, "hello")
    ssh = first.root / "home" / "own-ssh"
    ssh.write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    configure(first, "[core]\nsshCommand = $HOME/own-ssh")
    first.run("sync", f"server.invalid:{by_path.bare}", env=without_ssh(by_path, first))
    assert has_arrived(by_path)


@posix_only
def test_settings_meant_for_source_code_do_not_get_in_the_way(by_path):
    first, second = by_path.machine("a"), by_path.machine("b")
    (hooks := by_path.root / "hooks").mkdir()
    (hooks / "pre-push").symlink_to(shutil.which("false"))
    for machine in (first, second):
        configure(machine, f"[core]\nhooksPath = {hooks}\n[safe]\nbareRepository = explicit")
        configure(machine, "[fetch]\nfsckObjects = true\nprune = true\nunpackLimit = 1")
    first.run("sync", by_path.url)
    second.run("sync", by_path.url, "--key", first.home / "sync.key")
    made = set()
    for machine, other in ((first, second), (second, first), (first, second)):
        made.add(work(machine, "hello").id)
        machine.run("sync", env={"GIT_DIR": "elsewhere", "GIT_OBJECT_DIRECTORY": "elsewhere"})
        other.run("sync")
        assert sessions(other) == made


def test_a_password_in_the_address_is_never_shown(by_http):
    url = by_http.url.replace("//", "//user:hunter2@")
    error = by_http.machine("a").error("sync", url, env={"GIT_TERMINAL_PROMPT": "0"})
    assert "Cannot fetch from" in error and "hunter2" not in error
