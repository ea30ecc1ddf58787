"""Directories that are URLs, through real servers and through stand-ins.

FAULTY_SCANS sets how many scans go through the proxy that cuts and stalls, and SEED seeds it.
SLOW_TESTS adds one that uploads a thousand objects.
"""

import os
import random
import re
import shutil
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from unittest import mock

from extracts import COMPRESSORS, RECORD_FORMATS, SALE_COPYBOOK, SALE_LENGTH
from extracts import frame, sale, sales, text, unsigned
from file_servers import Servers, Site
from postgres_server import Server
from stand_ins import LOOPBACK, Hadoop, Proxy, Web, Zos
from support import FORCE_WORKERS, ROOT, DatabaseTest, SqlError, literal, make_folder, options
from support import run_command, wait_until

RECORDS = 40_000  # enough for several ranges
BIG_RECORDS = 1_500_000
SMALL = sales(1000)
ODD_NAMES = ["a b.dat", "100%.dat", "%41.dat", "a+b.dat", "k=v&w.dat", "é ü.dat", "a#?;[1].dat"]
LINE_COPYBOOK = "01 SALE. 05 ID PIC 9(9). 05 DEPT PIC X(3). 05 AMOUNT PIC 9(4)."
SUMMARY = "SELECT count(*), sum(amount), sum(id::bigint * record_number) FROM "
LONG_AGO = 1_600_000_000
KINDS = ["s3", "sftp", "ftp", "ftps", "https", "webhdfs"]
NUMBERS = count()


def summary_of_sales(records):
    return [(str(records), str(records), str(sum(n % 1000 * n for n in range(records))))]


def write_old(path, content, age=0):
    """A scan waits for the second in which a file was written to end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(path, (LONG_AGO - age, LONG_AGO - age))
    return path


def setUpModule():
    global FILES, SERVERS, HADOOP
    FILES = make_folder(unittest.addModuleCleanup) / "daily"
    records = [sale(n, n % 100) for n in range(RECORDS)]
    lines = [record[:12] + unsigned(n % 100, 4) for n, record in enumerate(records)]
    contents = {
        "sales.cpy": SALE_COPYBOOK,
        "lines.cpy": LINE_COPYBOOK,
        "books/outer.cpy": "01 SALE. 05 ID PIC 9(9). COPY REST.",
        "books/REST.cpy": "05 DEPT PIC X(3). 05 AMOUNT PIC S9(7) COMP-3.",
        "books/climber.cpy": "01 SALE. COPY '../../secret.cpy'.",
        "../secret.cpy": "05 SECRET PIC X.",
        "sales.dat": sales(RECORDS),
        "big.dat": sales(BIG_RECORDS),
        "torn.dat": SMALL + b"\0",
        "2025-01/sales.dat": SMALL,
        "2025-02/sales.dat": sales(10),
        "2025-03/other.dat": SMALL,
        "2025-04": SMALL,
        "idle/_SUCCESS": b"",
        "many/empty.dat": b"",
        "many/.hidden": b"?",
        "many/_SUCCESS": b"",
        "many/late.dat.partial": b"?",
        "many/below/more.dat": SMALL,
    }
    contents |= {f"many/part{ending}": pack(SMALL) for ending, pack in COMPRESSORS.items()}
    contents |= {f"odd +%/{name}": sales(n + 1) for n, name in enumerate(ODD_NAMES)}
    for framing in RECORD_FORMATS:
        contents[framing] = frame(framing, lines if framing == "text" else records, SALE_LENGTH)
    for name, content in contents.items():
        write_old(FILES / name, content)
    SERVERS = Servers(unittest.addModuleCleanup, FILES)
    HADOOP = Hadoop(unittest.addModuleCleanup, FILES)


def site_of(kind):
    if kind == "webhdfs":
        return Site({"directory": HADOOP.directory}, {"user": Hadoop.USER})
    return Site({"directory": FILES}, {}) if kind == "local" else getattr(SERVERS, kind)


class RemoteTest(DatabaseTest):
    def server(self, site, role="CURRENT_USER"):
        name = f"server_{next(NUMBERS)}"
        self.db.run(f"CREATE SERVER {name} FOREIGN DATA WRAPPER cobol_fdw {options(**site.server)}")
        if site.mapping:
            self.db.run(f"CREATE USER MAPPING FOR {role} SERVER {name} {options(**site.mapping)}")
        return name

    def table(self, server, filename="sales.dat", **values):
        """The server is a name or a site. Unless a copybook is named, this reads nothing."""
        name = f"table_{next(NUMBERS)}"
        server = self.server(server) if isinstance(server, Site) else server
        values |= {} if "copybook" in values else {"copybook_text": SALE_COPYBOOK}
        self.db.run(
            f"CREATE FOREIGN TABLE {name} () SERVER {server} "
            + options(filename=filename, include="filename, record_number", **values)
        )
        return name

    def summary(self, *arguments, **values):
        return self.db.run(SUMMARY + self.table(*arguments, **values))

    def for_each_kind(self, check, kinds=KINDS):
        for kind in kinds:
            with self.subTest(kind):
                check(site_of(kind))

    def proxied(self, site):
        proxy = Proxy(self.addCleanup, site.port)
        return proxy, site.through(proxy)

    def web(self, answer, **server):
        web = Web(self.addCleanup, answer)
        return web, Site({"directory": f"{web.url}/daily", **server}, {})

    def replace(self, kind, name, content, age):
        write_old(FILES / "arriving", content, age).rename(FILES / name)
        if kind == "s3":
            SERVERS.upload([FILES / name])


class SameAnswers(RemoteTest):
    """Each kind of server must give what local files give."""

    def assert_like_local(self, answers, kinds=KINDS):
        expected = answers(self.server(site_of("local")))
        self.for_each_kind(
            lambda site: self.assertEqual(answers(self.server(site)), expected), kinds
        )
        return expected

    def test_every_format_serial_parallel_and_sliced(self):
        parallel = self.connect()
        parallel.run(FORCE_WORKERS + "; SET parallel_leader_participation = off")
        self.db.run("SET max_parallel_workers_per_gather = 0")
        self.addCleanup(self.db.run, "RESET ALL")
        right = (RECORDS, sum(n % 100 for n in range(RECORDS)), sum(n * n for n in range(RECORDS)))

        def check(site):
            server = self.server(site)
            for framing, record_format in RECORD_FORMATS.items():
                values = {"record_format": record_format, "encoding": "cp037"}
                values["copybook"] = "lines.cpy" if framing == "text" else "sales.cpy"
                table = self.table(server, framing, **values)
                slices = [self.table(server, framing, slice=f"{n}/3", **values) for n in (1, 2, 3)]
                union = " UNION ALL ".join(f"TABLE {name}" for name in slices)
                answers = self.db.run(f"{SUMMARY}{table}; {SUMMARY}({union}) slices")
                answers += parallel.run(SUMMARY + table)
                self.assertEqual(answers, 3 * [tuple(map(str, right))], framing)
                if framing == "fb":
                    self.assertIn(
                        "Workers Planned: 2", str(parallel.run(f"EXPLAIN {SUMMARY}{table}"))
                    )

        self.for_each_kind(check)

    def test_directories_globs_and_odd_names(self):
        patterns = [
            "many",
            "many/",
            "many/part.*",
            "2025-*/sales.dat",
            "*/b*/*",
            "./2025-01/../2025-0[2-4]",
        ]
        patterns += ["odd +%", "odd +%/[ak]*", "odd +*/a+b.dat"]

        def answers(server):
            query = "SELECT filename, count(*) FROM {} GROUP BY 1 ORDER BY 1"
            return [self.db.run(query.format(self.table(server, name))) for name in patterns]

        expected = self.assert_like_local(answers, [kind for kind in KINDS if kind != "https"])
        self.assertEqual(expected[0], [(f"many/part{end}", "1000") for end in sorted(COMPRESSORS)])
        self.assertEqual(len(expected[6]), len(ODD_NAMES))

    def test_named_files_and_functions(self):
        def answers(server):
            table = self.table(server, "many/part.gz", copybook="books/outer.cpy")
            names = [f"odd +%/{name}" for name in ODD_NAMES] + ["many/empty.dat"]
            queries = [f"{SUMMARY}cobol_read(NULL::{table}, {literal(name)})" for name in names]
            queries += [
                f"SELECT * FROM cobol_{name}('{table}')"
                for name in ("layout", "probe", "check", "profile")
            ]
            queries += [f"SELECT * FROM cobol_inspect('{table}', 39000, 'sales.dat')"]
            queries += [
                f"ANALYZE {table}; SELECT reltuples FROM pg_class WHERE relname = '{table}'"
            ]
            return [str(self.db.run(query)).replace(table, "t") for query in queries]

        self.assertEqual(self.assert_like_local(answers)[-1], "[('1000',)]")

    def test_sizes_and_times(self):
        def answers(server):
            table = self.table(server, "2025-04")
            return self.db.run(
                f"SELECT size, extract(epoch FROM modified)::int FROM cobol_files('{table}')"
            )

        # S3 gives the time of the upload.
        expected = self.assert_like_local(answers, [kind for kind in KINDS if kind != "s3"])
        self.assertEqual(expected, [("16000", str(LONG_AGO))])

    def test_nothing_to_read(self):
        def check(site):
            server = self.server(site)
            for name in ["idle", "idle/", "absent/*.dat", "sales.dat/*"]:
                self.assert_fails("58P01", "no (data )?file", self.summary, server, name)
                self.assertEqual(self.summary(server, name, allow_empty=True), [("0", None, None)])
            self.assert_fails("58P01", "absent", self.summary, server, "absent", allow_empty=True)

        self.for_each_kind(check, ["local", "s3", "sftp", "ftp", "webhdfs"])

    def test_a_missing_directory_is_not_an_empty_one(self):
        def check(site):
            missing = site.but(
                directory=re.sub("daily|extracts|landing", "absent", str(site.server["directory"]))
            )
            self.assert_fails("58P01", "absent", self.summary, missing, "*.dat", allow_empty=True)

        self.for_each_kind(check, ["local", "s3", "sftp", "ftp", "webhdfs"])

    def test_errors_of_files(self):
        def check(site):
            server = self.server(site)
            self.assert_fails(
                "58P01", '"absent.dat"(.*\n)+.*remote side says', self.summary, server, "absent.dat"
            )
            self.assert_fails("58P01", "copybook", self.table, server, copybook="absent.cpy")
            self.assert_fails(
                "22", "torn.dat", self.db.run, f"TABLE {self.table(server, 'torn.dat')} LIMIT 1"
            )

        self.for_each_kind(check)
        self.assert_fails("0A000", "no listing", self.summary, site_of("https"), "many/*")
        self.assert_fails("42809", "no listing", self.summary, site_of("https"), "many")

    @unittest.skipUnless(os.environ.get("SLOW_TESTS"), "SLOW_TESTS is not set")
    def test_a_listing_of_several_pages(self):
        site = site_of("s3")
        SERVERS.upload([write_old(FILES / f"paged/{n} +é", sale(n)) for n in range(1005)])
        query = f"SELECT id FROM {self.table(site, 'paged')} WHERE filename ~ '/(0|999) '"
        self.assertEqual(self.db.column(query), ["0", "999"])


class Requests(RemoteTest):
    """What is asked of the remote side, counted by a proxy."""

    def setUp(self):
        self.db.run("SET max_parallel_workers_per_gather = 0")

    def test_short_queries_fetch_little(self):
        proxy, site = self.proxied(site_of("s3"))
        table = self.table(site, "big.dat", copybook="sales.cpy")
        for query, answer, requests, size in [
            (f"SELECT id FROM {table} LIMIT 2", ["0", "1"], 3, 150_000),
            (f"SELECT count(*) FROM {table}", [str(BIG_RECORDS)], 3, 150_000),
            (f"SELECT id FROM {table} WHERE record_number = 1234567", ["567"], 4, 200_000),
            (f"ANALYZE {table}", [], 54, 2_000_000),
        ]:
            with self.subTest(query):
                proxy.reset_counts()
                self.assertEqual(self.db.column(query), answer)
                self.assertLessEqual(len(proxy.requests), requests)
                self.assertLess(proxy.bytes, size)
                self.assertEqual(proxy.connections, 0)
        statistics = (
            f"SELECT n_distinct FROM pg_stats WHERE tablename = '{table}' AND attname = 'dept'"
        )
        self.assertEqual(self.db.value(statistics), "7")

    def test_a_scan_has_several_ranges_in_flight_and_fetches_each_byte_once(self):
        proxy, site = self.proxied(site_of("s3"))
        self.assertEqual(self.summary(site, "big.dat"), summary_of_sales(BIG_RECORDS))
        self.assertIn(proxy.connections, (3, 4))
        self.assertLess(len(proxy.requests), 12)
        self.assertLess(proxy.bytes, BIG_RECORDS * SALE_LENGTH * 1.01)

    def test_connections_are_kept(self):
        def check(site):
            proxy, site = self.proxied(site)
            table = self.table(site, "2025-01/sales.dat", copybook="books/outer.cpy")
            self.db.run(SUMMARY + table)
            proxy.reset_counts()
            self.assertEqual(self.db.run(3 * f"{SUMMARY}{table};"), 3 * summary_of_sales(1000))
            self.assertEqual(proxy.connections, 0)

        self.for_each_kind(check)

    def test_a_copybook_is_fetched_only_when_it_has_changed(self):
        proxy, site = self.proxied(site_of("ftp"))
        self.replace("ftp", "edited.cpy", SALE_COPYBOOK, 1)
        table = self.table(site, copybook="edited.cpy")
        query = f"SELECT picture FROM cobol_layout('{table}') WHERE length = 3"
        self.assertEqual(self.db.column(f"{query}; {query}"), ["X(3)", "X(3)"])
        self.assertEqual(proxy.requests.count(b"RETR edited.cpy\r\n"), 1)
        self.replace("ftp", "edited.cpy", SALE_COPYBOOK.replace("X(3)", "A(3)"), 0)
        self.assertEqual(self.db.value(query), "A(3)")

    def test_a_skipped_file_is_not_fetched(self):
        proxy, site = self.proxied(site_of("s3"))
        query = f"SELECT count(*) FROM {self.table(site, 'many')} WHERE filename = 'many/part.gz'"
        self.assertEqual(self.db.value(query), "1000")
        self.assertEqual(
            re.findall(rb"GET /\S*/many/(\S+)", b"".join(proxy.requests)), [b"part.gz"]
        )

    def test_progress(self):
        table = self.table(site_of("https"), "big.dat")
        self.addCleanup(self.db.run, "ROLLBACK")
        self.db.run(f"BEGIN; DECLARE c CURSOR FOR TABLE {table}; MOVE 100000 c")
        ((done, total),) = self.connect().run(
            "SELECT bytes_processed, bytes_total FROM pg_stat_progress_copy"
        )
        self.assertEqual(int(total), BIG_RECORDS * SALE_LENGTH)
        self.assertTrue(1_500_000 < int(done) < 2_000_000, done)

    def test_tens_of_thousands_of_names(self):
        def answer(request):
            if "list-type" not in request.query:
                is_file = request.name.endswith(".dat")
                return request.reply_with_range(SMALL) if is_file else request.reply(404)
            start = int(request.query.get("continuation-token", "0").rstrip("+/="))
            # S3 may send a page that is empty but not the last.
            numbers = range(start, start + 1000) if start != 5000 else []
            request.reply(
                200,
                "<ListBucketResult><EncodingType>url</EncodingType>"
                + "".join(
                    f"<Contents><Key>in/{n}+%2B.dat</Key><Size>16000</Size>"
                    "<ETag>&quot;1&quot;</ETag></Contents>"
                    for n in numbers
                )
                + f"<IsTruncated>{str(start < 30_000).lower()}</IsTruncated>"
                + f"<NextContinuationToken>{start + 1000}+/=</NextContinuationToken>"
                + "</ListBucketResult>",
            )

        web, _ = self.web(answer)
        table = self.table(Site({"directory": "s3://bucket", "endpoint": web.url}, {}), "in/")
        self.assertEqual(
            self.db.value(f"SELECT count(*) FROM {table} WHERE filename = 'in/30999 +.dat'"), "1000"
        )
        self.assertEqual(len(web.requests), 32)
        self.assertRegex(self.db.column(f"EXPLAIN TABLE {table}")[0], "rows=30000000 ")


class Faults(RemoteTest):
    def test_seeded_cuts_stalls_and_delays(self):
        scans = int(os.environ.get("FAULTY_SCANS", 500))
        kinds = ["s3", "sftp", "ftp", "https", "webhdfs"]
        right = summary_of_sales(RECORDS)
        hadoop = Hadoop(self.addCleanup, FILES)
        sites = [site_of(kind) for kind in kinds[:-1]]
        proxies = [Proxy(self.addCleanup, site.port) for site in sites]
        sites = [site.through(proxy) for site, proxy in zip(sites, proxies)]
        proxies.append(Proxy(self.addCleanup, hadoop.data_node.port))
        hadoop.data_node.url = f"http://{proxies[-1].address}"
        sites.append(site_of("webhdfs").but(directory=hadoop.directory))
        tables = [
            self.table(
                site.but(timeout=1), "sales.d?t" if n < 3 else "sales.dat", copybook="sales.cpy"
            )
            for n, site in enumerate(sites)
        ]

        def descriptors(session):
            links = run_command("find", f"/proc/{session.pid}/fd", "-type", "l", "-printf", r"%l\n")
            return len(
                [
                    link
                    for link in links.splitlines()
                    if "/base/" not in link and "/global/" not in link
                ]
            )

        def scan_repeatedly(kind, table, proxy, session):
            draw = random.Random(f"{os.environ.get('SEED', 1)} {kind}")
            before, successes = descriptors(session), 0
            for _ in range(scans // len(kinds)):
                faults = draw.choices(
                    ["cut", "reset", "delay", "stall"], [12, 8, 19, 1], k=draw.randint(1, 2)
                )
                proxy.faults = [(int(2 ** draw.uniform(4, 19.2)), fault) for fault in faults]
                try:
                    self.assertEqual(session.run(SUMMARY + table), right, kind)
                    successes += 1
                except SqlError as error:
                    self.assertIn(error.sqlstate, ("08006", "28000"), f"{kind}: {error}")
            # Four idle connections may be left, with two sockets and libcurl's own pair in each.
            self.assertLessEqual(descriptors(session), before + 16, kind)
            return successes

        with ThreadPoolExecutor(len(kinds)) as pool:
            sessions = [self.connect() for _ in kinds]
            successes = list(pool.map(scan_repeatedly, kinds, tables, proxies, sessions))
        self.assertGreater(min(successes), 0.8 * scans / len(kinds), successes)

    def test_a_file_that_is_replaced_in_mid_scan(self):
        self.addCleanup((FILES / "moving.dat").unlink, missing_ok=True)
        for kind in KINDS:
            with self.subTest(kind):
                site = site_of(kind)
                self.replace(kind, "moving.dat", sales(400_000), 1)
                session = self.connect()
                session.run(
                    f"BEGIN; DECLARE c CURSOR FOR TABLE {self.table(site, 'moving.dat')}; MOVE 1 c"
                )
                self.replace(kind, "moving.dat", sales(400_000, 2), 0)
                self.assert_fails("22", "changed while", session.run, "MOVE ALL c")

    def test_a_file_that_is_rewritten_within_the_second_in_which_it_was_written(self):
        path = FILES / "fresh.dat"
        self.addCleanup(path.unlink)
        table, session = self.table(site_of("sftp"), path.name), self.connect()
        path.write_bytes(sales(RECORDS))
        session.run(f"BEGIN; DECLARE c CURSOR FOR TABLE {table}; MOVE 1 c")
        path.write_bytes(sales(RECORDS, 2))
        self.assert_fails("22", "changed while", session.run, "MOVE ALL c")

    def test_a_file_that_is_rewritten_under_a_scan_that_ends_early(self):
        def check(site):
            path = write_old(FILES / "rewritten.dat", sales(400_000), 1)
            session = self.connect()
            session.run(
                f"BEGIN; DECLARE c CURSOR FOR TABLE {self.table(site, path.name)}; MOVE 20000 c"
            )
            write_old(path, sales(400_000, 2))
            self.assert_fails("22", "changed while", session.run, "CLOSE c")

        self.for_each_kind(check, ["sftp", "ftp"])

    def test_a_glob_does_not_pass_over_what_is_forbidden(self):
        write_old(FILES / "guarded/open/in/a.dat", SMALL)
        folder = write_old(FILES / "guarded/shut/in/a.dat", SMALL).parent
        self.addCleanup(shutil.rmtree, FILES / "guarded")
        self.addCleanup(folder.chmod, 0o755)

        def check(site):
            for mode, pattern in [(0o311, "*/in/*"), (0o200, "*/in/*"), (0o200, "*/in/a.dat")]:
                folder.chmod(mode)
                self.assert_fails("42501", "shut", self.summary, site, "guarded/" + pattern)

        self.for_each_kind(check, ["local", "sftp", "ftp"])

    def test_a_wrong_password_is_tried_once_for_all_partitions(self):
        proxy, site = self.proxied(site_of("ftp").logged_in(user="anonymous", password="wrong"))
        server = self.server(site)
        tables = [self.table(server, f"part{n}") for n in range(5)]
        self.assert_fails("28000", "530", self.db.run, "TABLE " + " UNION ALL TABLE ".join(tables))
        self.assertEqual(proxy.connections, 1)

    def test_refused_logins(self):
        wrong = "Wr0ng-Secret-Value"
        for kind, mapping, reason in [
            ("s3", {"secret_access_key": wrong}, "SignatureDoesNotMatch"),
            ("s3", {"access_key_id": wrong}, "InvalidAccessKeyId"),
            ("s3", {"session_token": wrong}, "Token"),
            ("sftp", {"private_key": SERVERS.make_key("stranger")[0]}, "Authentication"),
            ("sftp", {"private_key": None, "password": wrong}, "Login denied|Authentication"),
            ("sftp_by_password", {"password": wrong}, "Login denied|Authentication"),
            ("ftp", {"password": wrong}, "530"),
            ("ftps", {"password": wrong}, "530"),
            ("https", {"password": wrong}, "401"),
            ("webhdfs", {"token": wrong}, r"InvalidToken: no token \*\*\*"),
        ]:
            with self.subTest(kind, reason=reason):
                site = site_of(kind)
                error = self.assert_fails(
                    "28000", reason, self.summary, site.logged_in(**site.mapping | mapping)
                )
                self.assertNotIn(wrong, str(error))
        self.assertNotIn(wrong, Path(os.environ["PGHOST"], "log").read_text(errors="replace"))
        self.assert_fails("42501", "AccessDenied", self.summary, site_of("s3").logged_in())

    def test_a_wrong_region(self):
        self.assert_fails(
            "08006", "HINT: .*'eu-west-1'", self.summary, site_of("s3").but(region="us-west-2")
        )

    def test_throttling(self):
        def answer(request):
            if len(web.requests) % period == 0:
                return request.reply_with_range(SMALL)
            request.reply(503, "<Error><Code>SlowDown</Code><Message>Too fast</Message></Error>")

        web, _ = self.web(answer)
        table = self.table(Site({"directory": "s3://bucket", "endpoint": web.url}, {}))
        period = 3
        self.assertEqual(self.db.run(SUMMARY + table), summary_of_sales(1000))
        period = 1000
        self.assert_fails("08006", "503.*SlowDown: Too fast", self.db.run, SUMMARY + table)

    def test_servers_that_ignore_or_shorten_ranges(self):
        data = frame("vb", [sale(n % 1000) for n in range(RECORDS)], SALE_LENGTH)
        chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(data), data)
        parallel = self.connect()
        parallel.run(FORCE_WORKERS)

        def at_times(request):
            is_honoured = next(NUMBERS) % 2 == 0
            return (
                request.reply_with_range(data)
                if is_honoured
                else request.reply(200, data, ETag='"1"')
            )

        for name, answer in {
            "always": lambda request: request.reply(200, data, ETag='"1"'),
            "no version": lambda request: request.reply(200, data),
            "chunks": lambda request: request.reply(
                200, chunks, Content_Length=None, Transfer_Encoding="chunked"
            ),
            "at times": at_times,
            "short": lambda request: request.reply_with_range(data, most=50_000),
            "long tag": lambda request: request.reply_with_range(data, ETag=f'"{200 * "x"}"'),
        }.items():
            with self.subTest(name):
                server = self.server(self.web(answer, record_format="vb")[1])
                slices = " UNION ALL ".join(
                    f"TABLE {self.table(server, slice=f'{n}/2')}" for n in (1, 2)
                )
                for session, source in [(self.db, f"({slices}) s"), (parallel, self.table(server))]:
                    self.assertEqual(session.run(SUMMARY + source), summary_of_sales(RECORDS))

    def test_an_ftp_server_that_cannot_start_in_the_middle(self):
        site = SERVERS.start_vsftpd("ftp", "cmds_denied=REST")
        table = self.table(site, slice="2/2")
        self.assertEqual(
            self.db.run(f"SELECT count(*), min(record_number) FROM {table} WHERE id = 7"),
            [("20", "20007")],
        )

    def test_a_refused_range_is_not_an_empty_file(self):
        def answer(request):
            return request.reply(416) if request.headers["Range"] else request.reply(200, SMALL)

        self.assertEqual(self.summary(self.web(answer)[1]), summary_of_sales(1000))

    def test_a_cut_that_cannot_be_resumed(self):
        data = sales(RECORDS)
        for reason, answer in {
            "transfer closed|end of response": lambda request: request.reply(
                200, data, cut_at=320_000
            ),
            "no length": lambda request: request.reply(
                200, data, cut_at=320_000, Content_Length=None
            ),
        }.items():
            with self.subTest(reason):
                web, site = self.web(answer)
                self.assert_fails("08006", reason, self.summary, site)
                self.assertEqual(len(web.requests), 2)

    def test_a_silent_server_times_out_and_can_be_cancelled(self):
        silent = socket.create_server((LOOPBACK, 0))
        self.addCleanup(silent.close)
        address = f"{LOOPBACK}:{silent.getsockname()[1]}"
        key = SERVERS.make_key("silent")[1]
        sites = [
            Site({"directory": f"{scheme}://{address}"}, {}) for scheme in ("https", "ftp", "sftp")
        ]
        sites[-1] = sites[-1].but(host_key=key)
        sessions = [self.connect() for _ in sites]
        for session, site in zip(sessions, sites):
            session.start(SUMMARY + self.table(site.but(timeout=1)))
        for session, site in zip(sessions, sites):
            self.assert_fails("08006", "timed out after 1 second", session.finish)
            waits = f"SELECT 1 FROM pg_stat_activity WHERE pid = {session.pid}"
            waits += " AND wait_event_type = 'Extension'"
            table = self.table(site.but(timeout=3600))
            self.assert_can_be_cancelled(session, table, lambda: self.db.run(waits))

    def test_a_stalled_transfer_can_be_cancelled(self):
        def check(site):
            proxy, site = self.proxied(site.but(timeout=3600))
            table, session = self.table(site), self.connect()
            # The first of these is where libcurl itself waits for SFTP to close a file.
            for at in [150_000, 500_000]:
                proxy.faults = [(at, "stall")]
                self.assert_can_be_cancelled(session, table, proxy.has_no_faults_left)

        self.for_each_kind(check, ["s3", "sftp", "ftp", "https"])

    def assert_can_be_cancelled(self, session, table, is_ready):
        session.start(SUMMARY + table)
        wait_until(is_ready, "the stall")
        self.db.run(f"SELECT pg_sleep(0.05), pg_cancel_backend({session.pid})")
        self.assert_fails("57014", "canceling", session.finish)


class Security(RemoteTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.db.run(
            "CREATE ROLE remote_ann; CREATE ROLE remote_bob; GRANT ALL ON SCHEMA public TO PUBLIC"
        )
        cls.addClassCleanup(
            cls.db.run,
            "DROP OWNED BY remote_ann, remote_bob CASCADE; DROP ROLE remote_ann, remote_bob",
        )

    def session_of(self, role):
        session = self.connect()
        session.run(f"SET ROLE {role}")
        return session

    def test_host_keys(self):
        site = site_of("sftp")
        _, ecdsa, ed25519 = site.server["host_key"].splitlines()
        stranger = SERVERS.make_key("impostor")[1]
        scanned = run_command("ssh-keyscan", "-p", site.port, LOOPBACK)
        for keys in [ecdsa, ed25519, scanned, stranger + ed25519, stranger + ecdsa]:
            self.assertEqual(
                self.summary(site.but(host_key=keys), "2025-04"), summary_of_sales(1000)
            )
        self.assert_fails("08006", "host key is not", self.summary, site.but(host_key=stranger))

    def test_a_key_with_a_passphrase(self):
        site = site_of("sftp")
        private, public = SERVERS.make_key("locked", passphrase="Open-Sesame")
        with (SERVERS.folder / "reader.pub").open("a") as authorized:
            authorized.write(public)
        site = site.logged_in(**site.mapping | {"private_key": private, "password": "Open-Sesame"})
        self.assertEqual(self.summary(site, "2025-04"), summary_of_sales(1000))

    def test_sftp_with_a_password(self):
        site = site_of("sftp_by_password")
        self.assertEqual(self.summary(site, "2025-04"), summary_of_sales(1000))

    def test_proxies_in_the_environment_are_ignored(self):
        proxy = Proxy(self.addCleanup, self.web(lambda request: request.reply(502))[0].port)
        names = ["http_proxy", "https_proxy", "ftp_proxy", "all_proxy"]
        environment = dict.fromkeys(names, f"http://{proxy.address}") | {"no_proxy": ""}
        environment |= {name.upper(): value for name, value in environment.items()}
        server = Server(self.addCleanup).initialize()
        with mock.patch.dict(os.environ, environment):
            server.start()
        self.db = self.connect("postgres", server.host)
        self.install(self.db)
        self.db.run("CREATE TABLE seen (url text); COPY seen FROM PROGRAM 'printenv all_proxy'")
        self.assertEqual(self.db.value("TABLE seen"), environment["all_proxy"])

        self.for_each_kind(
            lambda site: self.assertEqual(self.summary(site, "2025-04"), summary_of_sales(1000))
        )
        self.assertEqual(proxy.connections, 0)

    def test_certificates(self):
        stranger, _ = SERVERS.make_certificate("stranger")

        def check(site):
            for ca_file in [stranger, None]:
                self.assert_fails("08006", "certificate", self.summary, site.but(ca_file=ca_file))

        self.for_each_kind(check, ["https", "ftps"])
        elsewhere = SERVERS.make_certificate("elsewhere", "127.0.0.2")
        web = Web(self.addCleanup, lambda request: request.reply(200, SMALL), elsewhere)
        self.assert_fails(
            "08006",
            "subject name",
            self.summary,
            Site({"directory": web.url, "ca_file": elsewhere[0]}, {}),
        )

    def test_ftps_does_not_fall_back_to_clear_text(self):
        proxy, site = self.proxied(site_of("ftp"))
        secure = site.but(directory=site.server["directory"].replace("ftp:", "ftps:"))
        self.assert_fails("08006", "SSL", self.summary, secure)
        self.assertNotIn(b"PASS", b"".join(proxy.requests))

    def test_names_stay_beneath_the_url(self):
        def check(site):
            server = self.server(site)
            table = self.table(server)
            for name in [
                "../secret.cpy",
                "many/../../secret.cpy",
                "/etc/hostname",
                "..\\secret.cpy",
                "a\r\nb",
                "2025-0*/../../*",
            ]:
                self.assert_fails("42501", "outside", self.summary, server, name)
                self.assert_fails("42501", "outside", self.table, server, copybook=name)
            self.assert_fails("42501", "outside", self.table, server, copybook="books/climber.cpy")
            self.assert_fails(
                "42501",
                "URL",
                self.db.run,
                f"{SUMMARY}cobol_read(NULL::{table}, 'http://{LOOPBACK}:{site.port}/')",
            )
            self.assert_fails("58P01", "%2e", self.summary, server, "%2e%2e/secret.cpy")

        self.for_each_kind(check, ["s3", "sftp", "ftp", "https", "webhdfs"])

    def test_redirects_stay_beneath_the_url(self):
        def answer(request):
            if request.name == "/daily/sales.dat":
                return request.reply(302, Location=location)
            return request.reply_with_range(SMALL)

        web, site = self.web(answer)
        other, _ = self.web(answer)
        table = self.table(site.logged_in(token="Bearer-Secret"))
        for location in ["moved.dat", f"{web.url}/daily/a/b.dat?signature=1"]:
            self.assertEqual(self.db.run(SUMMARY + table), summary_of_sales(1000))
            self.assertEqual(web.requests[-1][1]["Authorization"], "Bearer Bearer-Secret")
        for location in [
            *("../a", "/daily2/a", "/daily/%2e%2e/a", "/daily/..%2fa", "/daily/..;/a", "sales.dat"),
            *(f"{other.url}/daily/a", f"ftp://{web.address}/daily/a", f"file://{FILES}/sales.dat"),
        ]:
            with self.subTest(location):
                web.requests.clear()
                self.assert_fails("42501", "redirect", self.db.run, SUMMARY + table)
                self.assertEqual(
                    {path for path, _ in web.requests + other.requests}, {"/daily/sales.dat"}
                )

    def test_each_role_has_its_own_mapping(self):
        web, site = self.web(lambda request: request.reply_with_range(sales(RECORDS)))
        server = self.server(site.logged_in(token="ann"), "remote_ann")
        table = self.table(server)
        self.db.run(
            f"CREATE VIEW anns AS TABLE {table}; ALTER VIEW anns OWNER TO remote_ann;"
            f"GRANT SELECT ON {table}, anns TO PUBLIC"
        )
        session = self.connect()
        session.run(
            f"{FORCE_WORKERS}; SET parallel_leader_participation = off;"
            f"PREPARE kept AS {SUMMARY}{table}"
        )

        def tokens(role, query):
            web.requests.clear()
            session.run(f"SET ROLE {role}; {query}")
            return {headers.get("Authorization", " ").split(" ")[1] for _, headers in web.requests}

        self.assertEqual(tokens("remote_ann", "EXECUTE kept"), {"ann"})
        self.assertEqual(tokens("remote_bob", "EXECUTE kept"), {""})
        self.assertEqual(tokens("remote_bob", SUMMARY + "anns"), {"ann"})
        self.assertEqual(
            tokens("remote_bob", "SELECT dept, count(*) FROM anns GROUP BY 1"), {"ann"}
        )
        self.assertEqual(
            tokens("remote_bob", f"SELECT 1 FROM anns, {table} t WHERE anns.id = t.id + 999"),
            {"ann", ""},
        )
        self.db.run(f"CREATE USER MAPPING FOR PUBLIC SERVER {server} OPTIONS (token 'all')")
        self.assertEqual(tokens("remote_bob", f"SELECT cobol_check('{table}')"), {"all"})
        self.db.run(f"ALTER USER MAPPING FOR remote_ann SERVER {server} OPTIONS (SET token 'new')")
        self.assertEqual(tokens("remote_ann", "EXECUTE kept"), {"new"})
        self.db.run(
            f"GRANT USAGE ON FOREIGN SERVER {server} TO remote_ann;"
            f"ALTER FOREIGN TABLE {table} OWNER TO remote_ann"
        )
        self.assertEqual(tokens("NONE", f"ANALYZE {table}"), {"new"})

    def test_a_login_does_not_serve_another_role(self):
        def check(site):
            table = self.table(self.server(site, "remote_ann"), "2025-04")
            self.db.run(f"GRANT SELECT ON {table} TO PUBLIC")
            session = self.session_of("remote_ann")
            self.assertEqual(session.run(SUMMARY + table), summary_of_sales(1000))
            self.assert_fails(
                "28000", "user mapping", session.run, f"SET ROLE remote_bob; {SUMMARY}{table}"
            )

        self.for_each_kind(check, ["sftp", "ftp"])

    def test_planning_does_not_connect_without_privileges(self):
        web, site = self.web(lambda request: request.reply_with_range(SALE_COPYBOOK.encode()))
        table = self.table(site, copybook="sales.cpy")
        self.db.run(
            f"CREATE VIEW hidden AS TABLE {table}; CREATE VIEW fenced AS TABLE {table} OFFSET 0"
        )
        web.requests.clear()
        for source in [
            table,
            "hidden",
            "fenced",
            f"cobol_read(NULL::{table}, 'a')",
            f"cobol_check('{table}')",
        ]:
            self.assert_fails(
                "42501", "denied", self.session_of("remote_bob").run, f"SELECT * FROM {source}"
            )
        self.assertEqual(web.requests, [])

    def test_no_secret_shows(self):
        keys = {
            "access_key_id": "AKIDSHOWN",
            "secret_access_key": "Secret/Shown",
            "session_token": "Token+Shown",
        }

        def answer(request):
            quoted = f"{request.headers} {keys['secret_access_key']}"
            request.reply(400, f"<Error><Code>Odd</Code><Message>{quoted}</Message></Error>")

        web, _ = self.web(answer)
        table = self.table(Site({"directory": "s3://bucket", "endpoint": web.url}, keys))
        shown = str(self.assert_fails("08006", r"Credential=\*\*\*", self.db.run, SUMMARY + table))
        shown += str(self.db.run(f"EXPLAIN VERBOSE TABLE {table}"))
        shown += Path(os.environ["PGHOST"], "log").read_text(errors="replace")
        for secret in keys.values():
            self.assertNotIn(secret, shown)


class Hdfs(RemoteTest):
    def setUp(self):
        self.hadoop = Hadoop(self.addCleanup, FILES, SERVERS.certificate)
        server = {"directory": self.hadoop.directory, "ca_file": SERVERS.certificate[0]}
        self.site = Site(server, {"token": Hadoop.TOKEN})

    def test_with_and_without_pages(self):
        for self.hadoop.page_size in [1, None]:
            self.assertEqual(self.summary(self.site, "many")[0][0], "4000")

    def test_one_hop_that_keeps_tls(self):
        plain, _ = self.web(self.hadoop.answer_as_data_node)
        self.hadoop.data_node.url = plain.url
        self.assert_fails("42501", "would drop TLS", self.summary, self.site)
        self.hadoop.data_node.url = self.hadoop.name_node.url
        self.assert_fails("42501", "not the one to a data node", self.summary, self.site)
        self.assertEqual(plain.requests, [])

    def test_errors(self):
        self.assert_fails(
            "42501",
            "AccessControlException: Permission denied",
            self.summary,
            self.site.logged_in(),
        )
        self.hadoop.data_node.answer = lambda request: Hadoop.refuse(
            request, 403, "IOException", "Could not obtain block"
        )
        self.assert_fails("42501", "Could not obtain block", self.summary, self.site)
        self.hadoop.name_node.answer = lambda request: Hadoop.refuse(
            request, 403, "StandbyException", "not active"
        )
        self.assert_fails("42501", "active name node", self.summary, self.site)


def cards(*lines):
    return "FB", [text(7 * " " + line, 80) for line in lines]


DATA_SETS = {
    "PROD.SALES.COPYLIB(SALE)": cards("01 SALE.", "05 ID PIC 9(9).", "COPY rest."),
    "PROD.SALES.COPYLIB(REST)": cards("05 DEPT PIC X(3).", "05 AMOUNT PIC S9(7) COMP-3."),
    "PROD.SALES.DAILY": ("VB", [sale(n) for n in range(1000)]),
    "PROD.SALES.GDG(0)": ("FB", [sale(n) for n in range(1000)]),
    "PROD.SALES.JAN.D01": ("FB", [sale(1)]),
    "PROD.SALES.JAN.D02": ("FB", [sale(2)]),
    "PROD.SALES.JAN.X": ("FB", [sale(3)]),
    "PROD.SALES.PDS(A)": ("FB", [sale(4)]),
    "PROD.SALESX": ("FB", [sale(5)]),
}


class DataSets(RemoteTest):
    def setUp(self):
        self.zos = Zos(self.addCleanup, DATA_SETS)
        server = {"directory": f"ftp://{self.zos.address}/PROD.SALES", "zos": True}
        self.site = Site(server, {"user": "READER", "password": Zos.PASSWORD})

    def test_formats_and_copybooks(self):
        server = self.server(self.site)
        for values in [
            {"filename": "DAILY", "record_format": "vb"},
            {"filename": "daily", "record_format": "computed"},
            {"filename": "GDG(0)", "copybook_encoding": "cp037"},
        ]:
            with self.subTest(**values):
                self.assertEqual(
                    self.summary(server, copybook="COPYLIB(SALE)", **values), summary_of_sales(1000)
                )

    def test_globs(self):
        for pattern, rows in {
            "J*.D0?": [("JAN.D01", "1"), ("JAN.D02", "2")],
            "PDS(*)": [("PDS(A)", "4")],
            "NONE*": [],
        }.items():
            table = self.table(self.site, pattern, allow_empty=True)
            self.assertEqual(self.db.run(f"SELECT filename, id FROM {table}"), rows)

    def test_errors(self):
        self.assert_fails(
            "58P01", "550 Data set PROD.SALES.X not found", self.summary, self.site, "X"
        )
        for name in ["'PROD.SALESX'", "../X", "/u/x", "A B", "A\r\nDELE B"]:
            self.assert_fails("42501", "beneath", self.summary, self.site, name)
        self.assert_fails(
            "28000",
            r"530 PASS \*\*\* command",
            self.summary,
            self.site.logged_in(user="A", password="wrong"),
            "DAILY",
        )
        self.zos.cut_at = 8000
        self.assert_fails("08006", "451 Transfer aborted", self.summary, self.site, "GDG(0)")


class Manual(RemoteTest):
    """Runs the examples of docs/remote.md, changing only addresses and secrets."""

    def follow(self, heading, site, **changes):
        page = (ROOT / "docs/remote.md").read_text()
        (sql,) = re.findall(
            r"```sql\n(.*?)```", page.split(f"\n## {heading}\n")[1].split("\n## ")[0], re.S
        )
        for name, value in (site.server | site.mapping).items():
            sql = re.sub(rf"\b{name} '[^']*'", lambda _: f"{name} {literal(value)}", sql)
        for old, new in changes.items():
            sql = re.sub(old, new, sql)
        self.assertNotIn("example.com", sql)
        self.assertEqual("s3://" in sql, f"endpoint 'http://{LOOPBACK}" in sql)
        self.addCleanup(self.db.run, "ROLLBACK")
        table = re.search(r"FOREIGN TABLE (\w+)", sql)[1]
        self.assertIn(
            self.db.value(f"BEGIN; {sql} SELECT sum(amount) FROM {table}"),
            ("1000", "1010", str(RECORDS)),
        )

    def test_s3(self):
        self.follow("S3", site_of("s3"))

    def test_sftp(self):
        self.follow("SFTP", site_of("sftp"))

    def test_ftp(self):
        self.follow("FTP", site_of("ftps"))

    def test_zos(self):
        directory = f"ftp://{Zos(self.addCleanup, DATA_SETS).address}/PROD.SALES"
        self.follow("z/OS data sets", Site({"directory": directory}, {"password": Zos.PASSWORD}))

    def test_hdfs(self):
        self.follow("HDFS", site_of("webhdfs"))

    def test_http(self):
        self.follow("HTTP", site_of("https"))

    def test_program(self):
        self.write("sales.cpy", SALE_COPYBOOK)
        self.write("curl.conf", 'noproxy = "*"\n')
        web, _ = self.web(lambda request: request.reply(200, SMALL))
        self.follow(
            "Other sources",
            Site({}, {}),
            **{"/etc/extracts": str(self.folder), "https://files.example.com": web.url},
        )
