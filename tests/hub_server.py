"""A PostgreSQL server of one's own, in a temporary folder and on a socket there, set up as docs/team.md says."""

import glob
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

from sia.extras.team import hub

PROGRAMS = max(glob.glob("/usr/lib/postgresql/*/bin"), default=None)
ROLES = {"ann": "sia_writer", "bob": "sia_writer", "cyd": "sia_writer", "rae": "sia_reader"}
PASSWORD = "for-tests-only"


class Server:
    def __init__(self):
        # Not under pytest's folder, which only its owner can enter and which is too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="sia-hub-"))
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self.passfile = self.folder / "pgpass"
        self.passfile.write_text(f"*:*:*:*:{PASSWORD}\n")
        self.passfile.chmod(0o600)

    def _run(self, program, *arguments, feed=None, check=True):
        done = subprocess.run(
            [f"{PROGRAMS}/{program}", *map(str, arguments)],
            user=self._user,
            cwd=self.folder,
            env={"LANG": "C.UTF-8", "PGHOST": str(self.folder), "PGUSER": "admin"},
            input=feed,
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def __enter__(self):
        self._run("initdb", "-D", "data", "-U", "admin", "--no-sync", "-A", "trust")
        (self.folder / "data/pg_hba.conf").write_text("local all admin trust\nlocal all all scram-sha-256\n")
        self.start()
        try:
            self.sql(hub.schema(), "template1")
            roles = (
                f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}' IN ROLE {ROLES[name]};" for name in ROLES
            )
            self.sql("".join(roles), "postgres")
            self.empty()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop", check=False)
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-c listen_addresses='' -c fsync=off -k {self.folder}"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def empty(self):
        self.sql("DROP DATABASE IF EXISTS sia WITH (FORCE); CREATE DATABASE sia;", "postgres")

    def sql(self, statements, database="sia"):
        return self._run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", database, feed=statements).strip()

    def dump(self):
        return self._run("pg_dump", "sia")

    def url(self, role, database="sia"):
        return f"postgresql://{role}@{quote(str(self.folder), safe='')}/{database}"
