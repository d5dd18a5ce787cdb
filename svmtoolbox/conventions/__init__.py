"""How arguments come in, and how results and errors go out."""
