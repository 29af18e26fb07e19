"""A PostgreSQL server on the loopback interface, for the tests that load exported tables."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

TIMEOUT_SECONDS = 60


def find_program_directory():
    """Debian keeps the server's programs outside PATH. In CI, a missing server is a failure."""
    candidates = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    initdb = next(filter(None, candidates), None)
    if initdb is None or os.name != "posix":
        is_required = os.environ.get("SPLITWRIGHT_REQUIRE_POSTGRESQL")
        (pytest.fail if is_required else pytest.skip)("PostgreSQL's server programs are not installed.")
    return Path(initdb).resolve().parent


@contextmanager
def start_server():
    """Yield the environment variables with which psql connects to a new server."""
    programs = find_program_directory()
    with tempfile.TemporaryDirectory() as directory, socket.socket() as probe:
        user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
        if user:
            shutil.chown(directory, user)
        probe.bind(("127.0.0.1", 0))
        port, password = probe.getsockname()[1], secrets.token_hex()
        probe.close()
        Path(directory, "password").write_text(password)
        Path(directory, "password").chmod(0o644)

        def run_program(name, *arguments):
            command = [programs / name, "--pgdata", "data", *arguments]
            subprocess.run(
                command, cwd=directory, user=user, check=True, timeout=TIMEOUT_SECONDS, stdout=subprocess.DEVNULL
            )

        run_program(
            "initdb",
            "--username=test",
            "--pwfile=password",
            "--auth=password",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        )
        options = f"-h 127.0.0.1 -p {port} -k '' -F"
        run_program("pg_ctl", "start", "--log=log", "-o", options)
        try:
            yield {
                "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
                "PGHOST": "127.0.0.1",
                "PGPORT": str(port),
                "PGUSER": "test",
                "PGPASSWORD": password,
                "PGDATABASE": "postgres",
                "PGCLIENTENCODING": "UTF8",
                "PGTZ": "UTC",
                "PSQLRC": os.devnull,
            }
        finally:
            run_program("pg_ctl", "stop", "--mode=immediate")


class Database:
    """A new schema, in which unqualified table names are created and found."""

    def __init__(self, server_environment):
        schema = f"test_{secrets.token_hex(8)}"
        # Other connection variables, such as PGSERVICE, could select another server.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        self.environment = inherited | server_environment | {"PGOPTIONS": f"-c search_path={schema}"}
        self.execute(f"CREATE SCHEMA {schema}")

    def execute(self, script, directory=None):
        """Run a psql script, and return its output. Raises a RuntimeError with the server's message."""
        command = ["psql", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"]
        result = subprocess.run(
            command,
            input=script.encode(),
            cwd=directory,
            env=self.environment,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
        if result.returncode or result.stderr:
            raise RuntimeError(result.stderr.decode())
        return result.stdout.decode().removesuffix("\n")
