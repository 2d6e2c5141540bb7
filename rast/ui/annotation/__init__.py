"""Label dialogues by clicking, as in section 4.2 of the DIR paper."""
