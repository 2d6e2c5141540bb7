"""Folders that are ready for the Hugging Face Hub, and their upload."""
