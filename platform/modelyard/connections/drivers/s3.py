"""A bucket of S3, or of a server that speaks its protocol, through boto3."""

import shutil
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
import botocore
import polars as pl
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from modelyard import tables
from modelyard.connections.drivers.base import Driver, Entry, Listing, Write, authorities
from modelyard.connections.drivers.hosts import CONNECT_SECONDS, Allowlist, Failure
from modelyard.connections.drivers.targets import Store

_ERRORS = {
    "403": "Access is denied. Check the keys, and what they may do.",
    "404": "There is no such bucket or object.",
}


class Bucket(Driver):
    def __init__(self, target: Store, secret_key: str, allowlist: Allowlist) -> None:
        self._target, self._secret_key, self._allowlist = target, secret_key, allowlist
        self._lines: list[socket.socket] = []
        self._refusal: Failure | None = None

    @contextmanager
    def _session(self) -> Iterator[None]:
        try:
            with authorities(self._target.ca_certificate) as trusted, closing(self._connect(trusted)) as self._client:
                yield
        except ClientError as error:
            code, message = (error.response.get("Error", {}).get(part, "") for part in ("Code", "Message"))
            raise Failure(f"S3: {_ERRORS.get(code) or f'{message} ({code})'}") from error
        except (BotoCoreError, Boto3Error) as error:
            raise self._refusal or Failure(f"S3: {error}") from error
        finally:
            for line in self._lines:
                line.close()

    def _connect(self, trusted: str | None) -> Any:
        target = self._target
        config = Config(
            # Without keys of its own, boto3 would look for those of this machine.
            signature_version="s3v4" if target.access_key else botocore.UNSIGNED,
            s3={"addressing_style": "virtual" if target.virtual_host else "path"},
            defaults_mode="standard",
            proxies={},
            connect_timeout=CONNECT_SECONDS,
            read_timeout=120,
            retries={"total_max_attempts": 3, "mode": "standard"},
            # Many servers other than Amazon's reject the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        client = boto3.Session().client(
            "s3",
            endpoint_url=target.url,
            region_name=target.region,
            aws_access_key_id=target.access_key,
            aws_secret_access_key=self._secret_key,
            verify=trusted or True,
            config=config,
        )
        # Every socket that it opens, after a redirect too, comes from the allowlist. boto3 has no public hook for it.
        pools = client._endpoint.http_session._manager
        pools.pool_classes_by_scheme = {key: self._guarded(pool) for key, pool in pools.pool_classes_by_scheme.items()}
        return client

    def _guarded(self, pool: Any) -> type:
        def dial(connection: Any) -> socket.socket:
            try:
                self._go_on()
                line = self._allowlist.dial(connection.host, connection.port)
            except Failure as refusal:
                self._refusal = refusal
                raise
            # Only the latest few can still be in use.
            self._lines.append(line.dup())
            if len(self._lines) > 16:
                self._lines.pop(0).close()
            return line

        dialling = type("Connection", (pool.ConnectionCls,), {"_new_conn": dial})
        return type("Pool", (pool,), {"ConnectionCls": dialling})

    def _interrupt(self) -> None:
        for line in list(self._lines):
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

    def greet(self) -> str:
        self._client.list_objects_v2(Bucket=self._target.bucket, MaxKeys=1)
        return f"Bucket {self._target.bucket}, {'with' if self._target.url.startswith('https') else 'without'} TLS"

    def browse(self, path: str, search: str, after: str, limit: int) -> Listing:
        """S3 can search only for the start of a name."""
        resume = {"ContinuationToken": after} if after else {}
        page = self._client.list_objects_v2(
            Bucket=self._target.bucket, Prefix=path + search, Delimiter="/", MaxKeys=limit, **resume
        )
        folders = [each["Prefix"] for each in page.get("CommonPrefixes", [])]
        files = [each for each in page.get("Contents", []) if each["Key"] != path]
        entries = [Entry(key.removeprefix(path).removesuffix("/"), key, "folder") for key in folders]
        entries += [Entry(each["Key"].removeprefix(path), each["Key"], "file", size=each["Size"]) for each in files]
        return Listing(entries, page.get("NextContinuationToken", ""))

    def objects(self, path: str, *, most: int, most_bytes: int) -> dict[str, int]:
        """The size of the object at `path`, or of each below it if it ends in a slash or is empty."""
        bucket, sizes, total = self._target.bucket, {}, 0
        if path and not path.endswith("/"):
            pages = [
                {
                    "Contents": [
                        {"Key": path, "Size": self._client.head_object(Bucket=bucket, Key=path)["ContentLength"]}
                    ]
                }
            ]
        else:
            pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=path)
        for each in (each for page in pages for each in page.get("Contents", [])):
            self._go_on()
            if not each["Key"].endswith("/"):
                sizes[each["Key"]], total = each["Size"], total + each["Size"]
            if len(sizes) > most:
                raise Failure(f'"{path}" holds more than {most:,} files, the limit in MODELYARD_MAX_ARCHIVE_ENTRIES.')
            if total > most_bytes:
                raise Failure(f'"{path}" is over {most_bytes / 2**20:,g} MB, the limit in MODELYARD_MAX_UPLOAD_MB.')
        if not sizes:
            raise Failure(f'There are no files under "{path}".')
        return sizes

    def download(self, key: str, size: int, destination: Path) -> None:
        """Several threads may call it at once."""
        self._go_on()
        body = self._client.get_object(Bucket=self._target.bucket, Key=key)["Body"]
        with closing(body), destination.open("xb") as file:
            for chunk in body.iter_chunks(2**20):
                file.write(chunk)
                self._count(len(chunk))
                if file.tell() > size:
                    raise Failure(f'"{key}" grew while it was being read. Try again.')

    def _count(self, sent: int) -> None:
        self.done += sent
        self._go_on()

    def write(self, job: Write, committing: Callable[[str], None]) -> int:
        """An object appears whole or not at all."""
        data, suffix = pl.scan_parquet(job.parquet, glob=False), "." + job.destination.rpartition(".")[2].lower()
        file = chosen = job.parquet.with_name("chosen.parquet")
        if job.columns:
            data.select(pl.selectors.by_name(*job.columns)).sink_parquet(chosen)
        else:
            shutil.copyfile(job.parquet, chosen)
        if suffix != ".parquet":
            file = chosen.with_suffix(suffix)
            try:
                tables.export(chosen, file, "csv" if suffix == ".csv" else "xlsx")
            except tables.TableError as error:
                raise Failure(str(error)) from error
        transfer = TransferConfig(use_threads=False, preferred_transfer_client="classic")
        self._client.upload_file(str(file), self._target.bucket, job.destination, Callback=self._count, Config=transfer)
        return int(data.select(pl.len()).collect().item())
