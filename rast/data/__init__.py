"""Rows from corpora and from users' files."""
