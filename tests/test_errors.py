from pathlib import Path

import pytest

from tailrex.errors import InputError


@pytest.mark.parametrize(
    ("file", "shown"),
    [
        ("s3://key:secret@bucket/a@b.tsv?token=secret", "s3://bucket/a@b.tsv"),
        ("s3://key:sec/ret@bucket/kg.tsv", "s3://bucket/kg.tsv"),
        (Path("s3://key:secret@bucket/kg.tsv"), "s3://bucket/kg.tsv"),
        ("hdfs://host:8020/a@b.tsv", "hdfs://host:8020/a@b.tsv"),
        ("https://ann:secret@example.org/kg.ttl?token=secret", "https://example.org/kg.ttl"),
        ("C:/a:b@c.tsv", "C:/a:b@c.tsv"),
        ("local/a:b@c?.tsv", "local/a:b@c?.tsv"),
    ],
)
def test_a_store_is_named_without_its_credentials(file, shown):
    error = InputError("it is empty", file=file, line=3)
    assert str(error) == f"{shown}, line 3: it is empty." and error.file == shown
