import io

import polars as pl
import pytest

from modelyard_training.graph.builder import Builder
from tests.support.servers import Seaweed

pytestmark = [pytest.mark.once, pytest.mark.slow]


def test_a_days_file_is_read_and_another_written(yard, settings):
    p = Builder()
    table = p.read_connection(id="read", connection="lake", path="in/${day}.csv")
    p.write_connection(table, connection="lake", destination="out/${day}.parquet", mode="replace")
    p.parameter("day", "monday")
    with Seaweed() as server:
        settings.CONNECTION_HOSTS = [f"127.0.0.1:{server.port}"]
        target = {"kind": "s3", "endpoint": server.url, "bucket": "lake", "access_key": server.access_key}
        yard.connect(target, server.password, name="lake")
        server.client.put_object(Bucket="lake", Key="in/monday.csv", Body=b"id,price\n1,2.5\n2,4\n")
        assert [column["name"] for column in yard.ask("source-columns", p, node="read")["columns"]] == ["id", "price"]
        assert yard.run(p)["state"] == "succeeded"
        written = server.client.get_object(Bucket="lake", Key="out/monday.parquet")["Body"].read()
        assert pl.read_parquet(io.BytesIO(written)).rows() == [(1, 2.5), (2, 4.0)]
        assert "no such bucket or object" in yard.run(p, parameters={"day": "sunday"})["reason"]
