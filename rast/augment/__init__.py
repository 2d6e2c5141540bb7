"""Make up for what the corpora lack: complete turns, punctuation, and long histories."""
