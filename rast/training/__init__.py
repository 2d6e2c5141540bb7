"""Supervised training from recipes."""
