"""Reading by ranges, from a web server on 127.0.0.1 that counts what it sends."""

import io
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from augment.core.errors import NetworkError
from augment.storage import retrying
from augment.storage.remote import open_remote

KIB, MIB = 1 << 10, 1 << 20
DATA = random.Random(0).randbytes(20 * MIB)


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.start_reply(200, len(self.server.data))

    def do_GET(self):
        body, status = self.server.data, self.server.status
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if asked and self.server.heeds_ranges and status == 200:
            body, status = body[int(asked[1]) : int(asked[2]) + 1], 206
        self.server.sent.append(len(body))
        self.start_reply(status, len(body))
        self.wfile.write(body)

    def start_reply(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()


@pytest.fixture(name="server")
def running_server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.data, server.status, server.heeds_ranges, server.sent = DATA, 200, True, []
        server.url = f"http://127.0.0.1:{server.server_port}/file"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("heeds_ranges", [True, False])
def test_seeks_and_reads_give_what_a_file_in_memory_gives(server, heeds_ranges):
    server.heeds_ranges = heeds_ranges
    remote, local = open_remote(server.url), io.BytesIO(DATA)
    for offset, whence, size in [
        (5 * MIB, io.SEEK_SET, 12),
        (-20, io.SEEK_CUR, 100),
        (0, io.SEEK_CUR, MIB),
        (-22, io.SEEK_END, 100),
        (5, io.SEEK_END, 1),
        (0, io.SEEK_SET, 0),
        (1, io.SEEK_SET, -1),
    ]:
        assert remote.seek(offset, whence) == local.seek(offset, whence)
        assert remote.read(size) == local.read(size)
        assert remote.tell() == local.tell()


def test_a_glance_at_a_header_is_one_small_request(server):
    stream = open_remote(server.url)
    assert stream.read(12) + stream.read(100) == DATA[:112]
    assert server.sent == [64 * KIB]


@pytest.mark.parametrize(("heeds_ranges", "most_requests"), [(True, 7), (False, 1)])
def test_reading_straight_through_takes_few_requests_and_little_twice(server, heeds_ranges, most_requests):
    server.heeds_ranges = heeds_ranges
    stream = open_remote(server.url)
    assert b"".join(iter(lambda: stream.read(50_000), b"")) == DATA
    assert len(server.sent) <= most_requests
    assert sum(server.sent) <= 1.05 * len(DATA)


@pytest.mark.parametrize("heeds_ranges", [True, False])
@pytest.mark.parametrize("now", [b"a,1\n", b"a,1\nb,23456\n"], ids=["shorter", "longer"])
def test_a_file_whose_size_has_changed_is_refused(server, heeds_ranges, now):
    server.data, server.heeds_ranges = b"a,1\nb,2\n", heeds_ranges
    stream = open_remote(server.url)
    server.data = now
    with pytest.raises(NetworkError, match="has changed") as caught:
        stream.read()
    assert caught.value.location == server.url


@pytest.mark.parametrize("heeds_ranges", [True, False])
def test_a_range_that_is_no_longer_there_is_refused(server, heeds_ranges):
    stream = open_remote(server.url)
    server.data, server.heeds_ranges = DATA[:MIB], heeds_ranges
    stream.seek(MIB - 5)
    with pytest.raises(NetworkError, match="has changed"):
        stream.read(12)


def test_a_file_that_has_gone_is_an_os_error_with_the_url(server):
    stream = open_remote(server.url)
    server.data, server.status = b"No.", 404
    with pytest.raises(FileNotFoundError) as caught:
        stream.read(12)
    assert (caught.value.filename, len(server.sent)) == (server.url, 1)


@pytest.mark.parametrize(("status", "requests"), [(403, 1), (429, 6), (500, 6), (503, 6)])
def test_only_a_failure_that_may_pass_is_tried_again_and_each_wait_is_longer(server, monkeypatch, status, requests):
    stream, waits = open_remote(server.url), []
    server.data, server.status = b"No.", status
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=waits.append))
    with pytest.raises(NetworkError, match=f"{server.url}: the network request failed .*{status}"):
        stream.read(12)
    assert len(server.sent) == requests
    assert [wait // 0.25 for wait in waits] == [1, 2, 4, 8, 16][: requests - 1]


def test_the_errors_of_a_buckets_client_are_told_apart(monkeypatch):
    from botocore.exceptions import ClientError, EndpointConnectionError, NoCredentialsError
    from s3fs.errors import translate_boto_error

    def answer(code, status):
        reply = {"Error": {"Code": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
        return translate_boto_error(ClientError(reply, "GetObject"))

    monkeypatch.setattr(retrying, "FIRST_WAIT_SECONDS", 0)
    for raised, expected in [
        (answer("SlowDown", 503), NetworkError),
        (EndpointConnectionError(endpoint_url="http://127.0.0.1"), NetworkError),
        (answer("NoSuchKey", 404), FileNotFoundError),
        (answer("AccessDenied", 403), PermissionError),
        (NoCredentialsError(), OSError),
    ]:
        with pytest.raises(expected):
            retrying.request("s3://bucket/a", Mock(side_effect=raised))
