"""Scores for rewrites. `rewrite_metric/` is an `evaluate` folder, and imports nothing from rast."""
