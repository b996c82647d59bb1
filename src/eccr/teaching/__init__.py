"""`teach`: a large language model reads the catalog once, and fills the tables of `eccr.knowledge`."""
