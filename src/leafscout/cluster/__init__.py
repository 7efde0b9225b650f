"""Diagnosis on a Dask cluster, over shared folders or S3."""
