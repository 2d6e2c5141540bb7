"""Reports on a system's rewrites, with intervals."""
