"""One module for each file format. Each imports its library only when it is used."""
