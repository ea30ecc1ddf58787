"""The processes of a parallel scan wait for each other in a way that can end."""

import struct

from extracts import text
from support import FORCE_WORKERS, DatabaseTest, wait_until

LENGTH = 2000
COPIES = [f"r{number}" for number in range(10)]
# Each process waits here until a file with its number appears.
GATE = """CREATE FUNCTION gate(folder text, VARIADIC bytea[]) RETURNS boolean
  LANGUAGE plpgsql PARALLEL SAFE AS $$
  BEGIN
    WHILE pg_stat_file(folder || '/' || pg_backend_pid(), true) IS NULL LOOP
      PERFORM pg_sleep(0.01);
    END LOOP;
    RETURN true;
  END $$"""


def record(kind):
    return struct.pack(">I", LENGTH) + text(kind, LENGTH)


class Waits(DatabaseTest):
    def test_a_worker_that_cannot_open_a_file_holds_nobody_up(self):
        # Few rows pass, so the worker holds some back, and they are more than its queue takes.
        self.write("feed/1", (record("N") * 9 + record("Y")) * 100)
        self.write_sparse("feed/2", 1 << 40)
        self.create_table(
            "t",
            "kind text, " + ", ".join(f"{r} bytea OPTIONS (source 'record')" for r in COPIES),
            copybook_text=f"05 KIND PIC X. 05 REST PIC X({LENGTH - 1}).",
            filename="feed",
            record_format="vb",
            rdw="zowe",
            blocked="false",
        )
        session = self.connect()
        session.run(
            f"{GATE}; {FORCE_WORKERS}; SET max_parallel_workers_per_gather = 1;"
            "SET statement_timeout = '60s'; SET jit = off"
        )
        session.start(
            f"SELECT {', '.join(COPIES[:5])} FROM t"
            f" WHERE kind = 'Y' AND gate('{self.folder}', {', '.join(COPIES[5:])})"
        )
        at_gate = (
            "SELECT pid FROM pg_stat_activity"
            f" WHERE leader_pid = {session.pid} AND wait_event = 'PgSleep'"
        )
        (worker,) = wait_until(lambda: self.db.column(at_gate), "the worker")
        self.write(str(session.pid), "")
        second = self.folder / "feed/2"
        wait_until(lambda: str(second) in self.open_files(session), "the leader to open the file")
        self.write("new", record("N")).replace(second)
        self.write(worker, "")
        self.assert_fails("22P04", "changed while it was being read", session.finish)

    def test_a_wait_for_a_program_shows_in_the_statistics(self):
        self.create_table("slow", copybook_text="05 A PIC X.", program="sleep 600")
        session = self.connect()
        session.start("TABLE slow")
        waiting = f"SELECT wait_event_type FROM pg_stat_activity WHERE pid = {session.pid}"
        wait_until(lambda: self.db.value(waiting) == "Extension", "the wait to show")
        self.db.run(f"SELECT pg_cancel_backend({session.pid})")
        self.assert_fails("57014", "cancel", session.finish)
