"""More PostgreSQL servers, for the tests that need several or must stop one."""

import os
import shutil
from pathlib import Path

from support import make_folder, run_command

BINDIR = Path(shutil.which("pg_ctl")).parent


class Server:
    """Its socket and log are in the folder "host". It stops and goes away at the cleanup."""

    def __init__(self, add_cleanup):
        self.host = make_folder(add_cleanup)
        self.data = self.host / "data"
        add_cleanup(self.stop)

    def initialize(self):
        run_command(
            "initdb",
            "-D",
            self.data,
            "-U",
            os.environ["PGUSER"],
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write("listen_addresses = ''\nfsync = off\n")
        return self

    def follow(self, primary_host):
        """Makes this a hot standby, in place of initialize()."""
        run_command(
            "pg_basebackup",
            "-h",
            primary_host,
            "-D",
            self.data,
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync",
            "--no-manifest",
        )
        return self

    def start(self):
        run_command(
            "pg_ctl", "start", "-D", self.data, "-l", self.host / "log", "-o", f"-k {self.host}"
        )
        return self

    def stop(self):
        if (self.data / "postmaster.pid").exists():
            run_command("pg_ctl", "stop", "-D", self.data, "-m", "fast")
