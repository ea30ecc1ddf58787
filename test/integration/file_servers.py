"""OpenSSH and vsftpd on loopback, run as the database server's user.

Debian's packages are unpacked rather than installed, since installing would enable their services.
"""

import os
import re
import shutil
import socket
import subprocess
import unittest

from support import as_server_user, run_command, server_account, wait_until

LOOPBACK = "127.0.0.1"
PACKAGES = ["openssh-server", "vsftpd"]


def unpack(folder):
    """Unpacks the servers, and the libraries that they need and this machine lacks."""
    if not shutil.which("apt-get"):
        raise unittest.SkipTest("the servers come as Debian packages")
    try:
        plan = run_command("apt-get", "install", "--simulate", "--no-install-recommends", *PACKAGES)
        run_command(
            "apt-get", "download", *PACKAGES, *re.findall(r"^Inst (lib\S+)", plan, re.M), cwd=folder
        )
    except ChildProcessError as error:
        raise unittest.SkipTest(f"the servers could not be downloaded: {error}") from error
    for package in folder.glob("*.deb"):
        run_command("dpkg", "-x", package, folder)


def free_port():
    with socket.create_server((LOOPBACK, 0)) as placeholder:
        return placeholder.getsockname()[1]


def serve(add_cleanup, folder, port, *command):
    """Starts an unpacked server, and returns its address once it answers."""
    libraries = {str(library.parent) for library in folder.glob("**/lib*.so.*")}
    log = folder / f"{port}.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command,
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={"PATH": os.defpath, "LD_LIBRARY_PATH": ":".join(libraries)},
            **as_server_user(),
        )
    add_cleanup(server.wait)
    add_cleanup(server.terminate)

    def answers():
        if server.poll() is not None:
            raise ChildProcessError(f"{command[0]} did not start: {log.read_text()}")
        with socket.socket() as client:
            return client.connect_ex((LOOPBACK, port)) == 0

    wait_until(answers, command[0])
    return f"{LOOPBACK}:{port}"


def start_sftp(add_cleanup, folder, host_key, authorized_keys):
    port = free_port()
    # Newer versions consist of several programs.
    parts = "".join(
        f"Sshd{part.name.removeprefix('sshd-')}Path {part}\n"
        for part in folder.glob("usr/lib/openssh/sshd-*")
        if part.name in ("sshd-session", "sshd-auth")
    )
    settings = folder / "sshd_config"
    settings.write_text(
        f"""{parts}
ListenAddress {LOOPBACK}:{port}
HostKey {host_key}
AuthorizedKeysFile {authorized_keys}
AuthenticationMethods publickey
StrictModes no
PidFile none
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp -R
"""
    )
    return serve(add_cleanup, folder, port, folder / "usr/sbin/sshd", "-D", "-e", "-f", settings)


def start_ftp(add_cleanup, folder, root, password):
    """Without root, vsftpd has only the user "anonymous", but that can be given a password."""
    port = free_port()
    passwords = folder / "passwords"
    passwords.write_text(password + "\n")
    settings = folder / "vsftpd.conf"
    settings.write_text(
        f"""listen=YES
listen_address={LOOPBACK}
listen_port={port}
run_as_launching_user=YES
anonymous_enable=YES
ftp_username={server_account().pw_name}
anon_root={root}
secure_email_list_enable=YES
email_password_file={passwords}
"""
    )
    for file in [passwords, settings]:  # it takes only files of its own
        os.chown(file, server_account().pw_uid, -1)
    return serve(add_cleanup, folder, port, folder / "usr/sbin/vsftpd", settings)
