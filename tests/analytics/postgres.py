"""A real PostgreSQL on loopback, for one run."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.broker import free_port

_INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
PROGRAMS = _INITDB and Path(_INITDB).resolve().parent


class Postgres:
    def __init__(self, *, fsync=False):
        self._fsync = fsync
        self._port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder} -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "--timeout=300", f"--log={self._folder / 'log'}", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def create_database(self, options=""):
        """The URL of a new, empty database."""
        server, name = f"postgresql://postgres@127.0.0.1:{self._port}", f"test_{uuid.uuid4().hex}"
        query(server, f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [PROGRAMS / program, f"--pgdata={self._folder / 'data'}", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)


def query(url, sql, *parameters):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, parameters or None)
        return None if cursor.description is None else cursor.fetchall()


def dump(url):
    """Every row of every table."""
    tables = query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'coref'")
    return {table: sorted(query(url, f"SELECT * FROM coref.{table}"), key=repr) for (table,) in tables}
