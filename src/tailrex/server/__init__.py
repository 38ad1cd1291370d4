"""A model over HTTP. Only `limits` and `batching` import without the extra `serve`."""
