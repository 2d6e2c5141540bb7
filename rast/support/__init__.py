"""Plumbing that every room may use."""
