"""MinIO, OpenSSH, vsftpd and nginx on loopback, run as the database server's user.

Debian's packages are unpacked rather than installed, since installing would enable their services.
MinIO comes from conda-forge, and is kept in COBOL_FDW_CACHE. A server that is not to be had skips
its tests, unless REQUIRE_SERVERS is set.

As a program, for scripts/bench, this serves a folder until its input ends.
"""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import unittest
import urllib.parse
from contextlib import ExitStack, closing
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from stand_ins import LOOPBACK, Proxy
from support import PATIENCE, as_server_user, make_folder, run_command, server_account, wait_until

PACKAGES = ["openssh-server", "libnss-wrapper", "vsftpd", "nginx"]
KEY_TYPES = ["rsa", "ecdsa", "ed25519"]
REGION = "eu-west-1"


class Site(NamedTuple):
    """The options of a foreign server and of its user mapping."""

    server: dict
    mapping: dict

    def but(self, **server):
        return Site(self.server | server, self.mapping)

    def logged_in(self, **mapping):
        return Site(self.server, mapping)

    @property
    def port(self):
        return urllib.parse.urlsplit(self.server.get("endpoint", self.server["directory"])).port

    def through(self, proxy):
        old, new = f"{LOOPBACK}:{self.port}", f"{LOOPBACK}:{proxy.port}"
        server = {name: str(value).replace(old, new) for name, value in self.server.items()}
        return Site(server, self.mapping)


def unavailable(reason):
    return (RuntimeError if os.environ.get("REQUIRE_SERVERS") else unittest.SkipTest)(reason)


def free_port():
    with socket.create_server((LOOPBACK, 0)) as placeholder:
        return placeholder.getsockname()[1]


def is_healthy(minio_port):
    with closing(HTTPConnection(LOOPBACK, minio_port)) as connection:
        connection.request("GET", "/minio/health/cluster")
        return connection.getresponse().status == 200


def find_minio():
    cache = Path(os.environ.get("COBOL_FDW_CACHE", f"/var/tmp/cobol_fdw-{os.geteuid()}"))
    program = Path(shutil.which("minio") or cache / "minio/bin/minio")
    if not program.exists():
        if not shutil.which("micromamba"):
            raise unavailable("MinIO needs micromamba, or the program minio on PATH")
        cache.mkdir(parents=True, exist_ok=True)
        command = ["micromamba", "create", "--yes", "--prefix", cache / "minio"]
        command += ["--override-channels", "--channel", "conda-forge", "minio-server"]
        if subprocess.run(command, capture_output=True, check=False).returncode != 0:
            raise unavailable("MinIO could not be downloaded")
    if program.is_relative_to(cache) and cache.stat().st_uid != os.geteuid():
        raise unavailable(f"{cache} belongs to another user; set COBOL_FDW_CACHE")
    return program


class Servers:
    """Each server starts when its site is first asked for, and serves the files beneath `root`."""

    def __init__(self, add_cleanup, root):
        self.add_cleanup, self.root = add_cleanup, root
        self.folder = make_folder(add_cleanup)
        self.password = secrets.token_hex(16)

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        os.chown(path, server_account().pw_uid, -1)  # vsftpd takes only files of its own
        return path

    @cached_property
    def unpacked(self):
        """The folder with the servers, and the libraries that they need and this machine lacks."""
        if not shutil.which("apt-get"):
            raise unavailable("the servers come as Debian packages")
        try:
            plan = run_command(
                "apt-get", "install", "--simulate", "--no-install-recommends", *PACKAGES
            )
            libraries = re.findall(r"^Inst (lib\S+)", plan, re.M)
            run_command("apt-get", "download", *PACKAGES, *libraries, cwd=self.folder)
        except ChildProcessError as error:
            raise unavailable(f"the servers could not be downloaded: {error}") from error
        for package in self.folder.glob("*.deb"):
            run_command("dpkg", "-x", package, self.folder / "debian")
        return self.folder / "debian"

    def serve(self, port, *command, **environment):
        """Starts a server, and returns its address once it answers."""
        libraries = {str(file.parent) for file in self.folder.glob("debian/**/lib*.so.*")}
        log = self.folder / f"{port}.log"
        with log.open("w") as output:
            server = subprocess.Popen(
                command,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={"PATH": os.defpath, "LD_LIBRARY_PATH": ":".join(libraries), **environment},
                **as_server_user(),
            )
        self.add_cleanup(server.wait)
        self.add_cleanup(server.terminate)

        def answers():
            if server.poll() is not None:
                raise ChildProcessError(f"{command[0]} did not start: {log.read_text()}")
            with socket.socket() as client:
                return client.connect_ex((LOOPBACK, port)) == 0

        wait_until(answers, command[0])
        return f"{LOOPBACK}:{port}"

    def make_certificate(self, name, address=LOOPBACK):
        """A certificate that is its own authority, and its key."""
        paths = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        run_command(
            *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(),
            *("-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}"),
            *("-out", paths[0], "-keyout", paths[1]),
        )
        return paths

    @cached_property
    def certificate(self):
        return self.make_certificate("files")

    def make_key(self, name, kind="ed25519", passphrase=""):
        """The text of an SSH key, and that of its public half."""
        path = self.folder / name
        size = ["-b", "2048"] if kind == "rsa" else []
        run_command("ssh-keygen", "-q", "-t", kind, *size, "-N", passphrase, "-f", path)
        return path.read_text(), path.with_suffix(".pub").read_text()

    @cached_property
    def host_keys(self):
        return "".join(self.make_key(kind, kind)[1] for kind in KEY_TYPES)

    def start_sshd(self, method, mapping, **environment):
        port, host_keys = free_port(), self.host_keys
        # Newer versions consist of several programs.
        lines = [
            f"Sshd{part.name.removeprefix('sshd-')}Path {part}"
            for part in self.unpacked.glob("usr/lib/openssh/sshd-*")
            if part.name in ("sshd-session", "sshd-auth")
        ]
        lines += [f"HostKey {self.folder / kind}" for kind in KEY_TYPES]
        settings = self.write(
            f"sshd_{method}.conf",
            "\n".join(lines) + f"""
ListenAddress {LOOPBACK}:{port}
AuthorizedKeysFile {self.folder}/reader.pub
AuthenticationMethods {method}
StrictModes no
PidFile none
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp -R
""",
        )
        sshd = self.unpacked / "usr/sbin/sshd"
        address = self.serve(port, sshd, "-D", "-e", "-f", settings, **environment)
        return Site({"directory": f"sftp://{address}{self.root}", "host_key": host_keys}, mapping)

    @cached_property
    def sftp(self):
        if server_account().pw_name == "nobody":
            raise unavailable("OpenSSH does not let the user nobody log in")
        mapping = {"user": server_account().pw_name, "private_key": self.make_key("reader")[0]}
        return self.start_sshd("publickey", mapping)

    @cached_property
    def sftp_by_password(self):
        """nss_wrapper shows this server an account that exists only in the tests' own files."""
        uid, gid = server_account().pw_uid, server_account().pw_gid
        hashed = run_command("openssl", "passwd", "-6", "-stdin", stdin=self.password).strip()
        account = f"cobol_reader:{hashed}:{uid}:{gid}::{self.folder}:/bin/sh\n"
        return self.start_sshd(
            "password",
            {"user": "cobol_reader", "password": self.password},
            LD_PRELOAD=next(self.unpacked.glob("usr/lib/**/libnss_wrapper.so")),
            NSS_WRAPPER_PASSWD=self.write("passwd", account),
            NSS_WRAPPER_GROUP=self.write("group", f"cobol_reader:x:{gid}:\n"),
        )

    def start_vsftpd(self, scheme, more_settings=""):
        """Without root, vsftpd has only the user "anonymous", but that can be given a password."""
        port = free_port()
        settings = self.write(
            f"{port}.conf",
            f"""listen=YES
listen_address={LOOPBACK}
listen_port={port}
run_as_launching_user=YES
seccomp_sandbox=NO
delay_failed_login=0
anonymous_enable=YES
ftp_username={server_account().pw_name}
anon_root={self.root.parent}
secure_email_list_enable=YES
email_password_file={self.write("passwords", self.password + chr(10))}
{more_settings}""",
        )
        address = self.serve(port, self.unpacked / "usr/sbin/vsftpd", settings)
        return Site(
            {"directory": f"{scheme}://{address}/{self.root.name}"},
            {"user": "anonymous", "password": self.password},
        )

    @cached_property
    def ftp(self):
        return self.start_vsftpd("ftp")

    @cached_property
    def ftps(self):
        certificate, key = self.certificate
        return self.start_vsftpd(
            "ftps",
            f"""ssl_enable=YES
allow_anon_ssl=YES
force_anon_logins_ssl=YES
force_anon_data_ssl=YES
rsa_cert_file={certificate}
rsa_private_key_file={key}
""",
        ).but(ca_file=certificate)

    @cached_property
    def https(self):
        port = free_port()
        certificate, key = self.certificate
        kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        settings = self.write(
            "nginx.conf",
            f"""daemon off;
master_process off;
pid {self.folder}/nginx.pid;
events {{}}
http {{
  {" ".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)}
  access_log off;
  server {{
    listen {LOOPBACK}:{port} ssl;
    ssl_certificate {certificate};
    ssl_certificate_key {key};
    root {self.root.parent};
    auth_basic extracts;
    auth_basic_user_file {self.write("users", "reader:{PLAIN}" + self.password)};
  }}
}}
""",
        )
        address = self.serve(port, self.unpacked / "usr/sbin/nginx", "-e", "stderr", "-c", settings)
        return Site(
            {"directory": f"https://{address}/{self.root.name}", "ca_file": certificate},
            {"user": "reader", "password": self.password},
        )

    @cached_property
    def s3(self):
        """Its bucket has a copy of the files that `root` has now."""
        port = free_port()
        address = self.serve(
            port,
            *(find_minio(), "server", "--quiet", "--address", f"{LOOPBACK}:{port}"),
            self.folder / "buckets",
            HOME=str(self.folder),
            MINIO_ROOT_USER="READERSKEYID",
            MINIO_ROOT_PASSWORD=self.password,
            MINIO_SITE_REGION=REGION,
            MINIO_BROWSER="off",
            MINIO_UPDATE="off",
        )
        self.bucket = f"http://{address}/extracts"
        # It listens a moment before it is ready.
        wait_until(lambda: is_healthy(port), "MinIO")
        self.put('request = "PUT"', f'url = "{self.bucket}"')
        self.upload(file for file in self.root.rglob("*") if file.is_file())
        return Site(
            {"directory": "s3://extracts/daily", "endpoint": f"http://{address}", "region": REGION},
            {"access_key_id": "READERSKEYID", "secret_access_key": self.password},
        )

    @property
    def s3_curl(self):
        """A command that signs its requests."""
        return [
            *("curl", "-qsSfg", "--noproxy", "*", "--aws-sigv4", f"aws:amz:{REGION}:s3"),
            *("-u", f"READERSKEYID:{self.password}"),
            *("-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"),
        ]

    def put(self, *lines):
        subprocess.run(
            [*self.s3_curl, "--fail-early", "--config", "-"],
            input="\n".join(lines).encode(),
            timeout=PATIENCE,
            check=True,
        )

    def upload(self, files):
        lines = []
        for file in files:
            key = urllib.parse.quote(str(file.relative_to(self.root)))
            lines += [f'upload-file = "{file}"', f'url = "{self.bucket}/daily/{key}"']
        self.put(*lines)


def serve_for_benchmark(root, name):
    """Prints each site with the curl command that fetches one file, or why there is none."""
    with ExitStack() as stack:
        servers = Servers(stack.callback, root)
        try:
            s3, sftp = servers.s3, servers.sftp
        except unittest.SkipTest as reason:
            print(json.dumps(str(reason)), flush=True)
            return
        address, key = f"[{LOOPBACK}]:{sftp.port}", (servers.folder / "ed25519.pub").read_text()
        (servers.folder / ".ssh").mkdir()
        servers.write(".ssh/known_hosts", f"{address} {key}")
        sites = {
            "s3": (*s3, [*servers.s3_curl, f"{servers.bucket}/daily/{name}"]),
            "sftp": (
                *sftp,
                [
                    *("env", f"CURL_HOME={servers.folder}", "curl", "-qsS", "--noproxy", "*"),
                    *("-u", sftp.mapping["user"] + ":", "--key", str(servers.folder / "reader")),
                    f"{sftp.server['directory']}/{name}",
                ],
            ),
        }
        for label, seconds in [("proxy", 0), ("delayed", 0.02)]:
            proxy = Proxy(stack.callback, s3.port, request_delay=seconds)
            sites[label] = (*s3.through(proxy), [])
        print(json.dumps(sites), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    serve_for_benchmark(Path(sys.argv[1]), sys.argv[2])
