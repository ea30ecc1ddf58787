"""Servers on loopback that stand in for Hadoop and z/OS, or that misbehave on purpose."""

import json
import re
import socket
import socketserver
import ssl
import struct
import threading
import time
import urllib.parse
from contextlib import suppress
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler

LOOPBACK = "127.0.0.1"


class Listener(socketserver.ThreadingTCPServer):
    """Serves each connection in a thread, until the cleanup."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, add_cleanup, handler, certificate=None):
        super().__init__((LOOPBACK, 0), handler)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.address = f"{LOOPBACK}:{self.port}"
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[None], daemon=True).start()
        add_cleanup(self.stop)

    def stop(self):
        self.socket.shutdown(socket.SHUT_RDWR)  # which wakes its thread
        self.shutdown()
        self.server_close()

    def process_request_thread(self, request, client_address):
        # The client hangs up whenever it has had enough.
        with suppress(OSError), request:
            self.finish_request(request, client_address)


class Proxy(Listener):
    """Passes connections on to a port, FTP's data connections included.

    `faults` has pairs of a number of bytes and what to do once that many more have come back, over
    all connections: "cut", "reset", "stall" or "delay", or else a function to call.
    """

    def __init__(self, add_cleanup, port, request_delay=0):
        super().__init__(add_cleanup, None)
        self.target, self.request_delay = port, request_delay
        self.lock = threading.Lock()
        self.faults, self.connections, self.bytes = [], 0, 0

    def reset_counts(self):
        self.requests, self.connections, self.bytes = [], 0, 0

    def has_no_faults_left(self):
        with self.lock:
            return not self.faults

    def finish_request(self, request, client_address):
        self.connections += 1
        self.relay(request, self.target)

    def relay(self, client, port):
        with socket.create_connection((LOOPBACK, port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            asking = threading.Thread(target=self.pass_requests, args=[client, server], daemon=True)
            asking.start()
            fault = None
            with suppress(OSError):
                fault = self.pass_replies(server, client)
            if fault == "reset":
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            if fault != "stall":
                with suppress(OSError):
                    client.shutdown(socket.SHUT_RD if fault == "reset" else socket.SHUT_RDWR)
            asking.join()

    def pass_requests(self, client, server):
        with suppress(OSError):
            while data := client.recv(1 << 16):
                self.requests.append(data)
                time.sleep(self.request_delay)
                server.sendall(data)
        with suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)

    def pass_replies(self, server, client):
        buffer = memoryview(bytearray(1 << 18))
        while data := buffer[: server.recv_into(buffer)]:
            if data[:4] == b"229 ":
                data = re.sub(rb"(?<=\|\|\|)\d+", self.open_data_port, bytes(data))
            with self.lock:
                self.bytes += len(data)
                at, fault = self.faults.pop(0) if self.faults else (len(data), None)
                if fault and at >= len(data):
                    self.faults.insert(0, (at - len(data), fault))
                    fault = None
            client.sendall(data[:at])
            if fault in ("cut", "reset", "stall"):
                return fault
            if fault:
                time.sleep(0.02) if fault == "delay" else fault()
                client.sendall(data[at:])
        return None

    def open_data_port(self, match):
        listener = socket.create_server((LOOPBACK, 0))
        listener.settimeout(5)

        def relay_once():
            with suppress(OSError), listener, listener.accept()[0] as client:
                self.relay(client, int(match[0]))

        threading.Thread(target=relay_once, daemon=True).start()
        return b"%d" % listener.getsockname()[1]


class WebRequest(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        address = urllib.parse.urlsplit(self.path)
        self.name = urllib.parse.unquote(address.path)
        self.query = dict(urllib.parse.parse_qsl(address.query))
        self.server.requests.append((self.path, dict(self.headers)))
        self.server.answer(self)

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", cut_at=None, **headers):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[:cut_at])
        self.close_connection |= cut_at is not None

    def reply_with_range(self, data, most=None, **more):
        """Answers as a web server should, but with at most so many bytes."""
        first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"]).groups()
        part = data[int(first) : int(last or len(data)) + 1][:most]
        content_range = f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}"
        self.reply(206, part, Content_Range=content_range, **{"ETag": '"1"'} | more)


class Web(Listener):
    """Answers each GET through a function."""

    def __init__(self, add_cleanup, answer, certificate=None):
        super().__init__(add_cleanup, WebRequest, certificate)
        self.answer = answer
        self.url = f"http{'s' if certificate else ''}://{self.address}"


class Hadoop:
    """A name node and a data node for the files beneath `root`, after the WebHDFS REST API."""

    USER, TOKEN = "hdfsreader", "HgAEaGRmcw+token/="

    def __init__(self, add_cleanup, root, certificate=None):
        self.root = root
        self.page_size = 3  # or None, for a version that has no pages
        self.name_node = Web(add_cleanup, self.answer_as_name_node, certificate)
        self.data_node = Web(add_cleanup, self.answer_as_data_node, certificate)
        self.directory = f"{'s' if certificate else ''}webhdfs://{self.name_node.address}/landing"

    def path_of(self, request):
        return self.root / request.name.removeprefix("/webhdfs/v1/landing").lstrip("/")

    @staticmethod
    def status_of(path, suffix=""):
        status, is_file = path.stat(), path.is_file()
        return {
            "fileId": status.st_ino,
            "length": status.st_size if is_file else 0,
            "modificationTime": status.st_mtime_ns // 10**6,
            "pathSuffix": suffix,
            "type": "FILE" if is_file else "DIRECTORY",
        }

    @staticmethod
    def refuse(request, status, exception, message):
        error = {"RemoteException": {"exception": exception, "message": message}}
        request.reply(status, json.dumps(error))

    def answer_as_name_node(self, request):
        query, path = request.query, self.path_of(request)
        if query.get("delegation", self.TOKEN) != self.TOKEN:
            return self.refuse(request, 403, "InvalidToken", f"no token {query['delegation']}")
        if "delegation" not in query and query.get("user.name") != self.USER:
            return self.refuse(request, 403, "AccessControlException", "Permission denied")
        if not request.name.startswith("/webhdfs/v1/landing") or not path.exists():
            return self.refuse(request, 404, "FileNotFoundException", "File does not exist")
        if query["op"] == "OPEN":
            return request.reply(307, Location=self.data_node.url + request.path)
        if query["op"] == "GETFILESTATUS":
            return request.reply(200, json.dumps({"FileStatus": self.status_of(path)}))
        if query["op"] == "LISTSTATUS_BATCH" and not self.page_size:
            return self.refuse(request, 400, "IllegalArgumentException", "Invalid value for op")

        names = sorted(item.name for item in path.iterdir()) if path.is_dir() else [""]
        names = [name for name in names if "startAfter" not in query or name > query["startAfter"]]
        statuses = [self.status_of(path / name, name) for name in names[: self.page_size]]
        listing = {"FileStatuses": {"FileStatus": statuses}}
        if query["op"] == "LISTSTATUS_BATCH":
            page = {"partialListing": listing, "remainingEntries": len(names) - len(statuses)}
            listing = {"DirectoryListing": page}
        return request.reply(200, json.dumps(listing))

    def answer_as_data_node(self, request):
        with self.path_of(request).open("rb") as file:
            file.seek(int(request.query["offset"]))
            request.reply(200, file.read(int(request.query["length"])))


class ZosSession(socketserver.StreamRequestHandler):
    def say(self, line):
        self.wfile.write(line.encode() + b"\r\n")

    def handle(self):
        self.is_text, self.has_rdw, self.passive = True, False, None
        self.say("220-FTPD1 IBM FTP CS V2R5\r\n220 Connection will close if idle.")
        for line in self.rfile:
            self.server.requests.append(line.decode().strip())
            verb, _, argument = self.server.requests[-1].partition(" ")
            action = getattr(self, f"do_{verb}", lambda _: f"500 unknown command {verb}")
            self.say(action(argument))

    def do_USER(self, _):
        return "331 Send password please."

    def do_PASS(self, password):
        is_right = password == self.server.PASSWORD
        return "230 READER is logged on." if is_right else f"530 PASS {password} command failed"

    def do_PWD(self, _):
        return """257 "'READER.'" is working directory."""

    def do_TYPE(self, kind):
        self.is_text = kind == "A"
        return "200 Representation type is set"

    def do_SITE(self, argument):
        self.has_rdw = argument == "RDW"
        return "200 SITE command was accepted"

    def do_PASV(self, _):
        """It names another loopback address than the one that it listens on."""
        self.passive = socket.create_server((LOOPBACK, 0))
        return "227 Entering Passive Mode (127,0,0,2,%d,%d)" % divmod(
            self.passive.getsockname()[1], 256
        )

    def send(self, data, refusal):
        with self.passive, self.passive.accept()[0] as connection:
            if data is None:
                return refusal
            self.say("125 Sending data set")
            connection.sendall(data[: self.server.cut_at])
        if self.server.cut_at is not None:
            return "451 Transfer aborted due to file error."
        return "250 Transfer completed successfully."

    def do_NLST(self, pattern):
        names = [f"'{name}'" for name in self.server.data_sets]
        names = [name for name in names if ("(" in name) == ("(" in pattern)]
        listing = "".join(name + "\r\n" for name in names if fnmatchcase(name, pattern))
        return self.send(listing.encode() or None, "550 No data sets found.")

    def do_RETR(self, name):
        full_name = name.strip("'") if name.startswith("'") else f"READER.{name}"
        form, records = self.server.data_sets.get(full_name, (None, []))
        if self.is_text:
            records = [record.decode("cp037").rstrip().encode() + b"\r\n" for record in records]
        elif self.has_rdw and form == "VB":
            records = [struct.pack(">Hxx", len(record) + 4) + record for record in records]
        return self.send(form and b"".join(records), f"550 Data set {full_name} not found")


class Zos(Listener):
    """The FTP server of z/OS, for data sets that are each a format and a list of records."""

    PASSWORD = "Pass4zOS"

    def __init__(self, add_cleanup, data_sets):
        super().__init__(add_cleanup, ZosSession)
        self.data_sets, self.cut_at = data_sets, None
